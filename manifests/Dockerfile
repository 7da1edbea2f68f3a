# From the repository's root: docker build -f manifests/Dockerfile -t commonly-mcp .
FROM rust:1.100-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin commonly-mcp

# This base has glibc and the CA certificates, and no shell.
FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /source/target/release/commonly-mcp /usr/local/bin/
USER 65532
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/commonly-mcp"]
CMD ["--http", "0.0.0.0:8080", "--log-format", "json"]
