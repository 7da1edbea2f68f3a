//! An agent's memory. A write replaces the sections that it names; only `cycles` appends.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields, respond_ok};
use crate::state::{Cycle, KernelState, Memory, MemoryAccess};
use crate::text::{format_time, truncate_text};

const TEXT_SECTIONS: [&str; 5] = ["soul", "long_term", "dedup_state", "shared", "runtime_meta"];
const MAX_CYCLE_LENGTH: usize = 500;
const MAX_CYCLE_COUNT: usize = 40;
const MAX_HISTORY_LENGTH: usize = 10;

type Sections = Map<String, Value>;

pub fn read_memory(state: &mut KernelState, request: &Request) -> ApiResult {
    let memory = &state[request.caller].memory;
    let mut sections = memory.sections.clone();
    if !memory.cycles.is_empty() {
        let entries = memory.cycles.iter().map(|cycle| {
            let entry = json!({ "ts": format_time(cycle.time), "content": cycle.content });
            merge_fields(entry, json!({ "podId": cycle.pod_id }))
        });
        let cycles = json!({ "entries": entries.collect::<Value>(), "visibility": "private" });
        sections.insert("cycles".into(), cycles);
    }
    let optional = json!({
        "schemaVersion": (!sections.is_empty()).then_some(2),
        "sections": (!sections.is_empty()).then_some(sections),
        "sourceRuntime": memory.source_runtime,
    });
    respond_ok(merge_fields(json!({ "content": memory.content }), optional))
}

/// The sections and entries that the caller may see, without their history.
pub fn read_shared_memory(state: &mut KernelState, request: &Request) -> ApiResult {
    let owner = state
        .find_agent(request.get_path("agentName"), Some(request.get_path("instanceId")))
        .filter(|owner| state[*owner].memory.exists)
        .ok_or_else(|| ApiError::from_message(404, "agent memory not found"))?;
    let pods = state.list_shared_pods(request.caller, owner).into_iter();
    let pod_ids: Vec<_> = pods.map(|pod| &state[pod].id).collect();
    let is_visible = |part: &Value| {
        part["visibility"] == "public" || (part["visibility"] == "pod" && !pod_ids.is_empty())
    };
    let mut sections = state[owner].memory.sections.clone();
    sections.retain(|_, section| match section {
        Value::Array(entries) => {
            entries.retain(is_visible);
            !entries.is_empty()
        }
        section => {
            section.as_object_mut().map(|fields| fields.remove("history"));
            is_visible(section)
        }
    });
    respond_ok(json!({
        "agentName": state[owner].name, "instanceId": state[owner].instance,
        "sections": sections, "sharedPods": pod_ids, "schemaVersion": 2,
    }))
}

/// Unlike a patch sync, this replaces a list section as a whole.
pub fn put_memory(state: &mut KernelState, request: &Request) -> ApiResult {
    let now = state.get_time();
    let memory = &mut state[request.caller].memory;
    let content = request.body["content"].as_str();
    if content.is_none() && request.body["sections"].is_null() {
        return Err(ApiError::from_message(400, "content or sections is required"));
    }
    let sections = validate_write(memory, request)?;
    let cycle_result = append_cycle(memory, request, now);
    if !sections.is_empty() || content.is_some() {
        memory.last_sync = None;
    }
    store_sections(memory, request, &sections, false, now);
    if let Some(content) = content {
        memory.content = content.into();
    }
    respond_ok(merge_fields(json!({ "ok": true }), cycle_result.unwrap_or_default()))
}

/// A sync that repeats the previous one on the same date is skipped.
pub fn sync_memory(state: &mut KernelState, request: &Request) -> ApiResult {
    let now = state.get_time();
    let memory = &mut state[request.caller].memory;
    let sections = validate_write(memory, request)?;
    let mode = request.get_text("mode").filter(|mode| ["full", "patch"].contains(mode));
    let mode = mode.ok_or_else(|| ApiError::from_message(400, "mode must be full or patch"))?;
    let mut body = json!({ "ok": true, "schemaVersion": 2 });
    if sections.is_empty() {
        let cycle_result = append_cycle(memory, request, now);
        body["cyclesAppended"] = cycle_result.is_some().into();
        return respond_ok(merge_fields(body, cycle_result.unwrap_or(json!({ "deduped": true }))));
    }
    let key = Some((format_date(now), request.body.clone()));
    if memory.last_sync == key {
        return respond_ok(json!({ "ok": true, "deduped": true }));
    }
    memory.last_sync = key;
    if mode == "full" {
        memory.sections.retain(|name, _| sections.contains_key(name));
        memory.content.clear();
    }
    store_sections(memory, request, &sections, mode == "patch", now);
    respond_ok(merge_fields(body, append_cycle(memory, request, now).unwrap_or_default()))
}

/// Checks the token's access and the section names, and returns the sections other than `cycles`.
fn validate_write(memory: &Memory, request: &Request) -> ApiResult<Sections> {
    let mut sections = request.body["sections"].as_object().cloned().unwrap_or_default();
    sections.remove("cycles");
    let is_private = |section: &Value| match section {
        Value::Array(entries) => entries.iter().all(|entry| entry["visibility"] == "private"),
        section => section["visibility"] == "private",
    };
    let is_outward = ["content", "sourceRuntime"].iter().any(|key| !request.body[key].is_null())
        || request.body["mode"] == "full"
        || !sections.values().all(is_private);
    match memory.access {
        MemoryAccess::ReadOnly => {
            let message = "Not saved: only a turn that the owner started can write memory.";
            return Err(ApiError::from_code(403, "memory_write_owner_only", message));
        }
        MemoryAccess::PrivateOnly if is_outward => {
            let message = "Not saved: outsiders can reach this agent, so writes must be private.";
            return Err(ApiError::from_code(403, "outsider_grant_runtime_narrowed", message));
        }
        _ => {}
    }
    let is_valid = |name: &str, section: &Value| match name {
        "daily" | "relationships" => section.is_array(),
        _ => TEXT_SECTIONS.contains(&name) && section.is_object(),
    };
    match sections.iter().find(|(name, section)| !is_valid(name, section)) {
        Some((name, _)) => Err(ApiError::from_message(400, format!("sections.{name} is invalid"))),
        None => Ok(sections),
    }
}

fn store_sections(
    memory: &mut Memory,
    request: &Request,
    sections: &Sections,
    merges_entries: bool,
    now: Timestamp,
) {
    memory.exists = true;
    if let Some(runtime) = request.get_text("sourceRuntime") {
        memory.source_runtime = Some(runtime.into());
    }
    for (name, sent) in sections {
        let stored = memory.sections.entry(name).or_insert(Value::Null);
        let kept = if merges_entries { list_items(stored) } else { &[] };
        *stored = match name.as_str() {
            "daily" => merge_entries(kept, sent, "date", now),
            "relationships" => merge_entries(kept, sent, "otherInstanceId", now),
            _ => replace_text(stored, sent, now),
        };
    }
    if let Some(section) = sections.get("long_term") {
        memory.content = section["content"].as_str().unwrap_or_default().into();
    }
}

fn list_items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn replace_text(stored: &Value, sent: &Value, now: Timestamp) -> Value {
    let content = sent["content"].as_str().unwrap_or_default();
    let replaced = stored["content"].as_str().filter(|old| *old != content && !old.is_empty());
    let replaced = replaced.map(|old| json!({ "content": old, "replacedAt": format_time(now) }));
    let history = replaced.into_iter().chain(list_items(&stored["history"]).iter().cloned());
    json!({
        "content": content, "visibility": sent["visibility"].as_str().unwrap_or("private"),
        "updatedAt": format_time(now), "byteSize": content.len(),
        "history": history.take(MAX_HISTORY_LENGTH).collect::<Value>(),
    })
}

fn merge_entries(stored: &[Value], sent: &Value, key: &str, now: Timestamp) -> Value {
    let mut entries = stored.to_vec();
    for mut entry in list_items(sent).iter().filter_map(Value::as_object).cloned() {
        entry.entry("visibility").or_insert("private".into());
        if key == "date" {
            entry.entry("date").or_insert(format_date(now).into());
        }
        entries.retain(|other| other.get(key) != entry.get(key));
        entries.push(entry.into());
    }
    entries.into()
}

/// Returns the response's fields, or `None` if no cycle was sent or its `ts` and text are stored.
fn append_cycle(memory: &mut Memory, request: &Request, now: Timestamp) -> Option<Value> {
    let sent = &request.body["sections"]["cycles"]["append"];
    let text = sent["content"].as_str()?.trim();
    let is_truncated = text.encode_utf16().count() > MAX_CYCLE_LENGTH;
    let content =
        if is_truncated { truncate_text(text, MAX_CYCLE_LENGTH - 1) + "…" } else { text.into() };
    let time = sent["ts"].as_str().and_then(|time| time.parse().ok());
    if memory.cycles.iter().any(|cycle| Some(cycle.time) == time && cycle.content == content) {
        return None;
    }
    let pod_id = sent["podId"].as_str().map(Into::into);
    memory.exists = true;
    memory.cycles.insert(0, Cycle { time: time.unwrap_or(now), pod_id, content });
    let has_evicted = memory.cycles.len() > MAX_CYCLE_COUNT;
    memory.cycles.truncate(MAX_CYCLE_COUNT);
    Some(json!({ "truncated": is_truncated, "evicted": has_evicted }))
}

fn format_date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}
