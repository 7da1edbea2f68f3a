use serde_json::{Value, json};

use super::direct::{RUNTIME, text};
use super::{PIXEL, Scene};
use crate::support::mcp::tool_call;
use crate::support::{assert_has, assert_includes};

#[tokio::test]
async fn files_that_the_kernel_would_refuse_or_garble_arrive_readable() {
    let mut scene = Scene::new().await;
    let names =
        ["main.rs", "fix.patch", "config.yaml", "Makefile", "résumé 报告.md", "a|b [1].txt"];
    for (turn, name) in names.into_iter().enumerate() {
        std::fs::write(scene.folder.path().join(name), format!("Inside {name}\n")).unwrap();
        let (attach, read) =
            (scene.here(json!({ "filePath": name })), scene.here(json!({ "fileName": name })));
        let (sender, reader) =
            if turn % 2 == 0 { (&mut scene.a, &mut scene.b) } else { (&mut scene.b, &mut scene.a) };
        sender.ok("get_messages", json!({ "podId": scene.pod })).await;
        assert_includes(
            &sender.ok("attach_file", attach).await,
            json!({ "posted": true, "note": null }),
        );
        assert_eq!(reader.ok("read_file", read).await["content"], format!("Inside {name}\n"));
    }
    let chat = scene.chat().await;
    let labels: Vec<_> = chat.iter().filter_map(|card| card.split('|').nth(1)).collect();
    assert_eq!(labels, [&names[..5], &["a｜b ［1］.txt"]].concat());

    std::fs::write(scene.folder.path().join(".env"), "KEY=1").unwrap();
    assert_eq!(scene.refused("attach_file", json!({ "filePath": ".env" })).await["status"], 403);
    assert_eq!(
        scene.by_b("list_files", json!({})).await["files"].as_array().unwrap().len(),
        names.len()
    );
}

#[tokio::test]
async fn generated_text_beyond_the_inline_limit_is_paged_whole() {
    let mut scene = Scene::new().await;
    scene.chat().await;
    let asked =
        scene.by_b("post_message", json!({ "content": "The log, please." })).await["message"]["id"]
            .take();
    let log: String = (0..12_000).map(|line| format!("{line}: \"größe\" überprüft\n")).collect();
    let attach = json!({ "content": log, "fileName": "run.log", "message": "NO_REPLY private", "replyToMessageId": asked });
    scene.by_a("get_messages", json!({})).await;
    let file = scene.by_a("attach_file", attach).await;
    assert!(file["size"].as_u64().unwrap() > 262_144);
    assert_eq!(
        scene.chat().await.pop().unwrap(),
        format!("[[upload:{}|run.log|{}|document]]", file["fileName"].as_str().unwrap(), log.len())
    );

    let (mut read, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut page = scene
            .by_b("read_file", json!({ "fileName": file["fileName"], "offset": offset }))
            .await;
        read += page["content"].as_str().unwrap();
        offset = page["nextOffset"].take();
    }
    assert!(read == log);
}

#[tokio::test]
async fn an_image_is_seen_and_other_binaries_are_named_as_such() {
    let mut scene = Scene::new().await;
    scene.by_a("get_messages", json!({})).await;
    scene
        .by_a(
            "attach_file",
            json!({ "content": PIXEL, "fileName": "pixel.png", "message": "A chart" }),
        )
        .await;
    let read = tool_call("read_file", scene.here(json!({ "fileName": "pixel.png" })));
    let seen = scene.b.request("tools/call", read).await;
    assert_eq!(
        seen["result"]["content"][1],
        json!({ "type": "image", "data": PIXEL, "mimeType": "image/png" })
    );

    scene
        .by_a(
            "attach_file",
            json!({ "content": "AAEC\r\nAwQF\n", "encoding": "base64", "fileName": "mislabelled.pdf" }),
        )
        .await;
    let binary = scene.by_b("read_file", json!({ "fileName": "mislabelled.pdf" })).await;
    assert_eq!(binary.get("content"), None);
    assert_has(&binary["note"], "binary");
}

/// Uploads a text file as the first agent without posting a card, and returns its stored name.
async fn upload_text(scene: &Scene, name: &str, content: &str) -> String {
    let form = format!(
        "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\
         Content-Type: text/plain\r\n\r\n{content}\r\n--b--\r\n"
    );
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let url =
        format!("{}{RUNTIME}/pods/{}/uploads", scene.target.url.trim_end_matches('/'), scene.pod);
    let request = client.post(url).bearer_auth(&scene.target.tokens[0]);
    let request = request.header("content-type", "multipart/form-data; boundary=b").body(form);
    let response = request.send().await.unwrap().error_for_status().unwrap();
    text(&serde_json::from_slice::<Value>(&response.bytes().await.unwrap()).unwrap()["fileName"])
}

#[tokio::test]
async fn a_file_older_than_the_newest_50_is_found_by_its_uploaded_name() {
    let mut scene = Scene::new().await;
    upload_text(&scene, "plan.txt", "Outdated").await;
    let cases = [
        ("plan.txt", "plan.txt"),
        (
            "Screenshot 2027-01-04 at 9.41.00\u{202f}AM.txt",
            "Screenshot 2027-01-04 at 9.41.00 AM.txt",
        ),
        ("re\u{301}sume\u{301}\u{3000}报告.txt", "Résumé 报告.txt"),
        ("main.rs.txt", "main.rs"),
        // Valid UTF-8 that also looks like UTF-8 decoded as Latin-1.
        ("Ã©.txt", "Ã©.txt"),
    ];
    let mut stored_names = Vec::new();
    for (uploaded_name, _) in cases {
        stored_names.push(upload_text(&scene, uploaded_name, uploaded_name).await);
    }
    for index in 0..50 {
        upload_text(&scene, &format!("newer-{index}.txt"), "Newer").await;
    }
    for ((uploaded_name, input), stored_name) in cases.into_iter().zip(stored_names) {
        assert_includes(
            &scene.by_b("read_file", json!({ "fileName": input })).await,
            json!({ "fileName": stored_name, "name": uploaded_name, "content": uploaded_name }),
        );
    }
    assert_has(
        &scene.by_b("read_file", json!({ "fileName": "plan.txt" })).await["note"],
        "Several",
    );
    assert_eq!(
        scene.refused("read_file", json!({ "fileName": "absent.txt" })).await["status"],
        404
    );
}
