use std::fs;
use std::os::unix::fs::symlink;

use commonly_documents::samples;
use serde_json::json;
use tempfile::TempDir;

use crate::support::kernel::{Kernel, POD, TOKEN, answer, recorded};
use crate::support::mcp::Mcp;
use crate::support::{assert_has, finish};

/// `home/project` is the working folder, and `home/secret.txt` lies outside it.
fn home() -> TempDir {
    let home = TempDir::new().unwrap();
    for file in [
        "secret.txt",
        "project/notes.md",
        "project/.env",
        "project/.git/config",
        "project/ID_RSA",
        "project/tls.PEM",
        "project/prod.env",
    ] {
        let path = home.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "text").unwrap();
    }
    home
}

#[tokio::test]
async fn an_unsafe_file_is_refused_before_a_byte_is_sent() {
    let (kernel, home) = (Kernel::start().await, home());
    let project = home.path().join("project");
    symlink("../secret.txt", project.join("outward.txt")).unwrap();
    symlink(".env", project.join("inward.txt")).unwrap();
    fs::File::create(project.join("huge.txt")).unwrap().set_len(1 << 40).unwrap();
    fs::write(
        project.join("deploy.json"),
        "{\"key\":\"-----BEGIN OPENSSH PRIVATE KEY-----\\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtz\"}",
    )
    .unwrap();
    fs::write(project.join("program"), b"\x7fELF\0\0").unwrap();
    fs::write(project.join("credentials.txt"), TOKEN).unwrap();
    let utf16: Vec<_> =
        format!("\u{feff}{TOKEN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(project.join("powershell.txt"), utf16).unwrap();
    finish(tokio::process::Command::new("mkfifo").arg(project.join("pipe.txt"))).await;
    let mut agent =
        Mcp::start(kernel.server().current_dir(&project).env("HOME", home.path())).await;
    let mut refusal = async |path: &str| {
        agent
            .error("attach_file", json!({ "podId": POD, "filePath": path, "continueAnyway": true }))
            .await
    };

    for (paths, status) in [
        (
            &[
                "../secret.txt",
                "outward.txt",
                "inward.txt",
                ".env",
                ".git/config",
                "ID_RSA",
                "tls.PEM",
                "prod.env",
                "deploy.json",
                "credentials.txt",
                "powershell.txt",
            ][..],
            403,
        ),
        (&["pipe.txt", ".", "program", "a\0b"], 400),
        (&["absent.txt"], 404),
        (&["huge.txt"], 413),
    ] {
        for path in paths {
            assert_eq!(refusal(path).await["status"], status, "{path}");
        }
    }
    for (existing, absent) in [
        ("../secret.txt", "../absent.txt"),
        ("../secret.txt/../project/x", "../absent.txt/../project/x"),
    ] {
        assert_eq!(refusal(existing).await, refusal(absent).await);
    }
    assert!(kernel.calls().await.is_empty());
}

#[tokio::test]
async fn only_a_deliberate_root_counts() {
    let (kernel, home) = (Kernel::start().await, home());
    kernel.on("POST /uploads", recorded("files/upload markdown")).await;
    kernel.on("POST /messages", recorded("messages/post")).await;
    let project = home.path().join("project");
    let attach = json!({ "podId": POD, "filePath": project.join("notes.md") });
    let listed = format!("/nonexistent:{}", project.display());
    for (folder, roots, is_allowed) in [
        (home.path(), "", false),
        (home.path(), "/:project", false),
        (home.path(), &listed, true),
        (&project, "", true),
    ] {
        let mut agent = Mcp::start(
            kernel
                .server()
                .current_dir(folder)
                .env("HOME", home.path())
                .env("COMMONLY_ATTACH_ROOTS", roots),
        )
        .await;
        assert_eq!(
            agent.call("attach_file", attach.clone()).await.is_ok(),
            is_allowed,
            "{folder:?} {roots}"
        );
    }
}

#[tokio::test]
async fn a_name_stays_text_in_the_form_and_the_card() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.on("POST /uploads", recorded("files/upload markdown")).await;
    kernel.on("POST /messages", recorded("messages/post")).await;
    let attach = json!({ "podId": POD, "content": "fn main() {}", "fileName": "dir/é\"|]]\r\nX: 1.rs", "message": "```\ncode\n```" });
    agent.ok("attach_file", attach).await;
    let form = String::from_utf8(kernel.requests("POST /uploads").await.remove(0).body).unwrap();
    assert_has(
        form,
        "filename*=UTF-8''%C3%A9%22%7C%5D%5D%0D%0AX%3A%201.rs.txt\r\nContent-Type: text/plain\r\n\r\nfn main() {}\r\n",
    );
    let card =
        "\n```\ncode\n```\n[[upload:1798904034384-479222284.md|é\"｜］］  X: 1.rs|24|document]]";
    assert_eq!(kernel.bodies("POST /messages").await, [json!({ "content": card })]);
}

#[tokio::test]
async fn bytes_that_only_claim_to_be_text_are_not_shown_as_text() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    for (bytes, size, expected) in [
        (&b"\xff\xfeh\0i\0"[..], 6, r#""content":"hi""#),
        (b"PK\x03\x04\0\0", 6, "damaged"),
        (b"\x01\0\x02\0\0\0", 6, "binary"),
        (b"<html>", 9, "proxy"),
    ] {
        let name = format!("1798904034384-{}.txt", bytes[0]);
        let listed =
            json!({ "fileName": name, "contentType": "text/plain", "size": size, "content": "\0" });
        kernel.once("GET /content", answer(200, listed)).await;
        kernel
            .once(
                &format!("GET /uploads/{name}"),
                wiremock::ResponseTemplate::new(200).set_body_bytes(bytes),
            )
            .await;
        assert_has(
            agent
                .call("read_file", json!({ "podId": POD, "fileName": name }))
                .await
                .unwrap_or_else(|error| error),
            expected,
        );
    }
}

#[tokio::test]
async fn paging_a_document_downloads_it_once_and_a_limit_ends_only_that_call() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let deep = format!("{}{}", "<w:p>".repeat(5000), "</w:p>".repeat(5000));
    let files = [
        ("1798904034384-1.docx", samples::docx_of(&deep)),
        ("1798904034384-2.xlsx", samples::xlsx(3000)),
    ];
    let [refused, paged] = files.each_ref().map(|file| json!({ "podId": POD, "fileName": file.0 }));
    for (name, bytes) in files {
        kernel.on(&format!("GET /{name}/content"), answer(200, json!({ "fileName": name }))).await;
        let download = wiremock::ResponseTemplate::new(200).set_body_bytes(bytes.unwrap());
        kernel.on(&format!("GET /uploads/{name}"), download).await;
    }
    let error = agent.error("read_file", refused).await;
    assert_eq!(error["status"], 413, "{error}");
    assert_has(&error["next"], "commonly_download_file");

    let mut second = paged.clone();
    second["offset"] = agent.ok("read_file", paged).await["nextOffset"].take();
    assert!(second["offset"].is_u64());
    assert_has(&agent.ok("read_file", second).await["content"], "|");
    assert_eq!(kernel.requests("GET /uploads/1798904034384-2.xlsx").await.len(), 1);
}

#[tokio::test]
async fn a_read_only_server_neither_offers_nor_advises_a_download() {
    let (kernel, name) = (Kernel::start().await, "1798904034384-1.pdf");
    let listed = json!({ "fileName": name, "content": "%PDF-1.7 cut" });
    kernel.on("GET /content", answer(200, listed)).await;
    let mut agent = Mcp::start(kernel.server().arg("--read-only")).await;
    let read = agent.ok("read_file", json!({ "podId": POD, "fileName": name })).await;
    assert_has(&read["note"], "damaged");
    assert!(!json!([read, agent.tools().await]).to_string().contains("download_file"));
}

#[tokio::test]
async fn base64_with_padding_in_the_middle_is_rejected() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let attach = json!({ "podId": POD, "fileName": "a.png", "content": "QQ==QQ==" });
    assert_has(&agent.error("attach_file", attach).await["message"], "base64");
    assert!(kernel.calls().await.is_empty());
}

/// Kernel 3.1.0 answers 400 on the content route to a name that is not a stored one.
#[tokio::test]
async fn an_old_file_is_found_on_a_later_page_of_the_artifacts() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let describe = |name: &str, index: usize| json!({ "name": name, "fileName": format!("1798904034384-{index}.txt") });
    let others: Vec<_> = (1..=50).map(|index| describe("report 2.txt", index)).collect();
    kernel.once("GET /content", answer(400, json!({ "message": "Invalid file name" }))).await;
    kernel.on("GET /files", answer(200, json!({ "files": others }))).await;
    kernel.once("GET /artifacts", answer(200, json!({ "items": others, "nextCursor": "c" }))).await;
    let mut expected = describe("Report\u{a0}1.txt", 99);
    kernel.once("GET /artifacts", answer(200, json!({ "items": [expected] }))).await;
    expected["content"] = "Old".into();
    kernel.on("GET /1798904034384-99.txt/content", answer(200, expected)).await;

    let read = agent.ok("read_file", json!({ "podId": POD, "fileName": "report 1.txt" })).await;
    assert_eq!(read["content"], "Old");
    assert_has(kernel.requests("GET /artifacts").await[1].url.as_str(), "after=c");
}
