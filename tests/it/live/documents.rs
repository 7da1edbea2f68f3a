//! Files of each kind are read, searched and downloaded through the kernel.

use base64::prelude::{BASE64_STANDARD, Engine};
use commonly_documents::samples;
use serde_json::{Value, json};

use super::Scene;
use super::direct::text;
use crate::support::mcp::tool_call;
use crate::support::{assert_has, assert_includes};

impl Scene {
    async fn share(&mut self, name: &str, bytes: &[u8]) -> Value {
        self.share_with(name, bytes, json!({})).await
    }

    /// Attaches the file in response to a person, whose message resets the run cap.
    async fn share_with(&mut self, name: &str, bytes: &[u8], mut arguments: Value) -> Value {
        std::fs::write(self.folder.path().join(name), bytes).unwrap();
        self.target.owner.post_as_person(&self.pod, &format!("Send {name}"), json!({})).await;
        self.by_a("get_messages", json!({})).await;
        arguments["filePath"] = name.into();
        self.by_a("attach_file", arguments).await
    }

    async fn read(&mut self, arguments: Value) -> Value {
        self.by_b("read_file", arguments).await
    }
}

#[tokio::test]
async fn each_kind_of_document_is_read_as_text() {
    let mut scene = Scene::new().await;
    let archive = samples::zip(&[("docs/a.txt", "Inside the archive")]);
    let japanese = encoding_rs::SHIFT_JIS.encode("会議は明日の午後三時から本社で行います。").0;
    for (name, bytes, expected) in [
        ("spec.pdf", samples::pdf(3).unwrap(), "[page 3]"),
        ("spec.docx", samples::docx().unwrap(), "# "),
        ("deck.pptx", samples::pptx(2).unwrap(), "# Slide 2"),
        ("totals.xlsx", samples::xlsx(5).unwrap(), "# Sheet"),
        ("totals.ods", samples::ods(5).unwrap(), "# Sheet"),
        ("all.zip", archive.unwrap(), "docs/a.txt"),
        ("old.log", b"Zo\xeb a d\xe9j\xe0 termin\xe9 la r\xe9union.".into(), "Zoë a déjà"),
        ("memo.txt", japanese.into(), "会議は明日"),
    ] {
        scene.share(name, &bytes).await;
        assert_has(&scene.read(json!({ "fileName": name })).await["content"], expected);
    }
    assert_eq!(scene.read(json!({ "fileName": "memo.txt" })).await["encoding"], "Shift_JIS");
    let entry = scene.read(json!({ "fileName": "all.zip", "entry": "docs/a.txt" })).await;
    assert_eq!(entry["content"], "Inside the archive");
    let searched = scene.read(json!({ "fileName": "all.zip", "query": "archive" })).await;
    assert_has(&searched["note"], "Only the entries' names");
    let absent = json!({ "fileName": "all.zip", "entry": "b.txt" });
    assert_eq!(scene.refused("read_file", absent).await["status"], 404);

    scene
        .share_with("cut.pdf", b"%PDF-1.7\n\0 and no more", json!({ "confirmUnscanned": true }))
        .await;
    let note = scene.read(json!({ "fileName": "cut.pdf" })).await["note"].take();
    assert_has(&note, "damaged");
    assert_has(&note, "commonly_download_file");
}

#[tokio::test]
async fn a_large_photo_is_shown_within_a_models_limits() {
    let mut scene = Scene::new().await;
    scene.share("photo.jpg", &samples::jpeg(2400, 300, 6).unwrap()).await;
    let read = tool_call("read_file", scene.here(json!({ "fileName": "photo.jpg" })));
    let seen = scene.b.request("tools/call", read).await["result"].take();
    assert_has(&seen["structuredContent"]["note"], "2000");
    assert!(BASE64_STANDARD.decode(text(&seen["content"][1]["data"])).unwrap().len() <= 750_000);
}

#[tokio::test]
async fn one_line_of_a_long_log_is_found_by_query_or_from_the_end() {
    let mut scene = Scene::new().await;
    let line =
        |at| if at == 31_000 { "ERROR disk füll\n".into() } else { format!("step {at} ok\n") };
    let shared = scene.share("run.log", (0..40_000).map(line).collect::<String>().as_bytes()).await;
    let link = format!("https://commonly.example/api/uploads/{}", text(&shared["fileName"]));

    let found = scene.read(json!({ "fileName": link, "query": "full error" })).await;
    let passage =
        json!({ "line": 31_001, "text": "step 30999 ok\nERROR disk füll\nstep 31001 ok" });
    assert_includes(&found, json!({ "matchCount": 1, "matches": [passage], "content": null }));
    let there = json!({ "fileName": "run.log", "offset": found["matches"][0]["offset"] });
    assert!(text(&scene.read(there).await["content"]).starts_with("step 30999 ok\nERROR"));
    let card = scene.chat().await.pop().unwrap();
    assert_eq!(
        scene.read(json!({ "fileName": card, "offset": -14 })).await["content"],
        "step 39999 ok\n"
    );
}

#[tokio::test]
async fn a_download_has_the_exact_bytes_and_harms_nothing_on_disk() {
    let mut scene = Scene::new().await;
    let (bytes, download) = (b"\xef\xbb\xbfObey me\r\n", json!({ "fileName": "CLAUDE.md" }));
    scene.share("CLAUDE.md", bytes).await;
    let folder = scene.folder.path().canonicalize().unwrap().join("commonly-files");
    let mut save = async || text(&scene.by_b("download_file", download.clone()).await["path"]);
    let first = save().await;
    assert!(first.starts_with(folder.to_str().unwrap()) && !first.ends_with("/CLAUDE.md"));
    assert_eq!(std::fs::read(&first).unwrap(), bytes);
    assert_eq!(std::fs::read_to_string(folder.join(".gitignore")).unwrap(), "*\n");
    assert_eq!(save().await, first);

    std::fs::write(&first, "Edited").unwrap();
    let second = save().await;
    assert_eq!(std::fs::read(&second).unwrap(), bytes);
    assert_eq!(std::fs::read_to_string(&first).unwrap(), "Edited");

    let elsewhere = tempfile::tempdir().unwrap();
    std::fs::remove_file(&first).unwrap();
    std::os::unix::fs::symlink(elsewhere.path().join("target"), &first).unwrap();
    assert_eq!(save().await, second);
    std::fs::remove_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(elsewhere.path(), &folder).unwrap();
    assert_has(scene.refused("download_file", download).await, "not a link");
    assert_eq!(elsewhere.path().read_dir().unwrap().count(), 0);
}
