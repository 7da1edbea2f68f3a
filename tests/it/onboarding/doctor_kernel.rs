//! `doctor` says why a kernel cannot be reached, or refuses the agent.

use std::sync::Arc;

use commonly_mcp::sandbox;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio_rustls::{TlsAcceptor, rustls};
use wiremock::ResponseTemplate;

use super::home::*;
use crate::support::assert_has;
use crate::support::kernel::{Kernel, POD, answer, recorded};

const INSTALLATIONS: &str = "GET /installations";

fn doctor(home: &Home, url: &str) -> Command {
    let mut doctor = home.doctor(&[]);
    doctor.env("COMMONLY_API_URL", url).env("COMMONLY_AGENT_TOKEN", TOKEN);
    doctor
}

async fn examine_answer(response: ResponseTemplate) -> Findings {
    let kernel = Kernel::start().await;
    kernel.on(INSTALLATIONS, response).await;
    diagnose(&mut doctor(&Home::new(), &kernel.0.uri())).await
}

#[tokio::test]
async fn a_working_connection() {
    let (home, url) = (Home::new(), sandbox::start().await.unwrap());
    (diagnose(&mut doctor(&home, url.as_str())).await)
        .assert("ok url", "from COMMONLY_API_URL")
        .assert("ok token", "From COMMONLY_AGENT_TOKEN")
        .assert("ok proxy", "None")
        .assert("ok kernel", "answers")
        .assert("ok agent", &format!("({SECRET}, instance default)"))
        .assert("ok pods", sandbox::POD_NAME)
        .assert_only(&["warn config"]);
    diagnose(doctor(&home, url.as_str()).args(["--tools", "post_message"]))
        .await
        .assert("ok tools", "1 of the 1");
    diagnose(doctor(&home, url.as_str()).args(["--tools", "post_message", "--read-only"]))
        .await
        .assert("fail tools", "no tool");
}

#[tokio::test]
async fn six_clients_fit_one_screen() {
    let (home, url) = (Home::new(), sandbox::start().await.unwrap());
    home.attach("ada", url.as_str(), TOKEN);
    for (client, _) in CONFIGS {
        succeed(&mut home.command(&["setup", client, "--agent", "ada", "--write"])).await;
    }
    let text = succeed(&mut home.command(&["doctor"])).await.stdout;
    assert!(text.lines().count() <= 24, "{text}");
    assert_has(&text, "  ok   pods         Sandbox.\n");
    assert_has(&text, "  ok   tools ");
}

#[tokio::test]
async fn wrong_settings() {
    let home = Home::new();
    (diagnose(&mut home.doctor(&[])).await)
        .assert("fail url", "COMMONLY_API_URL is not set")
        .assert("fail token", "COMMONLY_AGENT_TOKEN is not set")
        .assert("warn config", "No client's config");
    diagnose(&mut home.doctor(&["--agent", TOKEN])).await.assert("fail token", "no token file");
    diagnose(&mut home.doctor(&["--toolsets", "cat"])).await.assert("fail settings", "chat");
}

#[tokio::test]
async fn the_token_is_used_for_one_read_and_not_at_all_offline() {
    let (home, kernel) = (Home::new(), Kernel::start().await);
    diagnose(doctor(&home, &kernel.0.uri()).arg("--offline")).await;
    assert!(kernel.0.received_requests().await.unwrap().is_empty());

    diagnose(&mut doctor(&home, &kernel.0.uri())).await.assert("warn tools", "Not checked");
    let mut requests = kernel.0.received_requests().await.unwrap();
    requests.retain(|request| {
        request
            .headers
            .get("authorization")
            .is_some_and(|header| *header == format!("Bearer {TOKEN}"))
    });
    let sent: Vec<_> = requests
        .iter()
        .map(|request| format!("{} {}", request.method, request.url.path()))
        .collect();
    assert_eq!(sent, ["GET /api/agents/runtime/installations"]);
}

#[tokio::test]
async fn what_the_kernel_says_of_the_agent() {
    examine_answer(recorded("auth/unknown token"))
        .await
        .assert("fail agent", "does not know this token");
    examine_answer(recorded("auth/installations after last uninstall"))
        .await
        .assert("fail pods", "no pod");
    examine_answer(answer(200, json!({}))).await.assert("fail agent", "not what a kernel sends");
    let installed = |pod| answer(200, json!({ "agentName": "ada", "installations": [pod] }));
    examine_answer(installed(json!({ "podId": POD, "podType": "agent-dm" })))
        .await
        .assert("warn pods", "only in DMs");
    let hostile = json!({ "podId": POD, "podName": format!("a\n\u{1b}[2J {TOKEN}") });
    examine_answer(installed(hostile))
        .await
        .assert("ok pods", "a\u{fffd}\u{fffd}[2J cm_agent_[hidden].");
}

#[tokio::test]
async fn something_else_answers() {
    let page = |status| ResponseTemplate::new(status).set_body_raw("<html>", "text/html");
    let login = format!("https://login.example/?state={SECRET}");
    for (response, verdict, part) in [
        (page(403).insert_header("cf-ray", "8f1-AMS"), "fail cloudflare", "ray 8f1-AMS"),
        (
            page(503)
                .insert_header("server", "cloudflare")
                .insert_header("cf-mitigated", "challenge"),
            "fail cloudflare",
            "bot rules",
        ),
        (page(522).insert_header("server", "cloudflare"), "fail kernel", "down or overloaded"),
        (page(407), "fail proxy", "HTTP 407"),
        (
            page(302).insert_header("location", login),
            "fail kernel",
            "redirects to https://login.example,",
        ),
        (page(200), "fail kernel", "not the web app's"),
    ] {
        examine_answer(response).await.assert(verdict, part);
    }
}

#[tokio::test]
async fn nothing_answers() {
    // Bound but not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    diagnose(&mut doctor(&Home::new(), &url)).await.assert("fail kernel", "refused");
}

#[tokio::test]
async fn a_proxy_is_named_without_its_password() {
    let (home, proxy) = (Home::new(), Kernel::start().await);
    let address = proxy.0.address();
    let proxied = |url| {
        let mut command = doctor(&home, url);
        command.env("HTTP_PROXY", format!("http://me:{SECRET}@{address}"));
        command
    };
    (diagnose(&mut proxied("http://kernel.invalid")).await)
        .assert("ok proxy", &format!("through {address}."))
        .assert("warn tls", "unencrypted")
        .assert("ok pods", "Widget Team");
    let local = proxy.0.uri();
    diagnose(&mut proxied(&local)).await.assert("warn proxy", "NO_PROXY");
    diagnose(proxied(&local).env("NO_PROXY", "127.0.0.1")).await.assert("ok proxy", "None");
}

#[tokio::test]
async fn a_private_certificate() {
    let certified = |name: &str| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    let (own, other) = (certified("127.0.0.1"), certified("other"));
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config =
        config.with_single_cert(vec![own.cert.der().clone()], own.signing_key.into()).unwrap();
    let (acceptor, listener) =
        (TlsAcceptor::from(Arc::new(config)), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let Ok(mut stream) = acceptor.accept(stream).await else { continue };
            let refusal = "HTTP/1.1 401 No\r\ncontent-type: application/json\r\n\
                connection: close\r\ncontent-length: 2\r\n\r\n{}";
            let _ = stream.read(&mut [0; 4096]).await;
            let _ = stream.write_all(refusal.as_bytes()).await;
            let _ = stream.shutdown().await;
        }
    });
    let home = Home::new();
    for (root, verdict, part) in
        [(other.cert, "fail tls", "SSL_CERT_FILE"), (own.cert, "ok kernel", "trusted certificate")]
    {
        let roots = home.write("roots.pem", root.pem());
        diagnose(doctor(&home, &url).env("SSL_CERT_FILE", roots)).await.assert(verdict, part);
    }
}
