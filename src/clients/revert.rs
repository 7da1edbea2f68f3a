//! Works out the patch that takes back one edit, from data that has been edited again since.

use std::collections::HashSet;

use serde_json::{Map, Value};

#[derive(Default)]
pub struct Reversal {
    /// A merge patch. It takes back the contested values too.
    pub patch: Option<Value>,
    /// The dotted keys of values that the edit wrote, and that someone has changed since.
    pub contested: Vec<String>,
}

/// Removes from `before` and `after` each field, and each item of an object array, that both hold.
/// [`revert`] needs none of them, and they may hold other servers' credentials.
pub fn remove_unchanged(before: &mut Value, after: &mut Value) {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            let unchanged_keys: HashSet<String> = (before.iter())
                .filter(|(key, value)| after.get(*key) == Some(value))
                .map(|(key, _)| key.clone())
                .collect();
            before.retain(|key, _| !unchanged_keys.contains(key));
            after.retain(|key, _| !unchanged_keys.contains(key));
            for (key, old_value) in before {
                if let Some(new_value) = after.get_mut(key) {
                    remove_unchanged(old_value, new_value);
                }
            }
        }
        (Value::Array(before), Value::Array(after)) if has_objects(before, after) => {
            before.retain(|item| {
                let index = after.iter().position(|other| other == item);
                index.map(|index| after.remove(index)).is_none()
            });
        }
        _ => {}
    }
}

/// Whether these are lists of servers or hooks. Unlike a command line's, their items are unordered.
fn has_objects(before: &[Value], after: &[Value]) -> bool {
    before.iter().chain(after).any(Value::is_object)
}

/// An edit turned `before` into `after`. For `unit`, see [`Edit`](super::Edit).
pub fn revert(before: &Value, after: &Value, now: &Value, unit: Option<&[String]>) -> Reversal {
    let mut walk = Walk { unit, keys: Vec::new(), contested: Vec::new() };
    Reversal { patch: walk.value(before, after, now), contested: walk.contested }
}

/// Null stands for a key that is absent, as in a merge patch.
struct Walk<'a> {
    unit: Option<&'a [String]>,
    keys: Vec<String>,
    contested: Vec<String>,
}

impl Walk<'_> {
    fn value(&mut self, before: &Value, after: &Value, now: &Value) -> Option<Value> {
        if before == after || before == now {
            return None;
        }
        match (after, now) {
            // Whoever removed it does not want the old one back.
            (Value::Object(_), Value::Null) => return None,
            (Value::Object(_), Value::Object(_)) => return self.object(before, after, now),
            _ if after == now => {}
            (Value::Array(after), Value::Array(now))
                if let old = before.as_array().map_or(&[][..], Vec::as_slice)
                    && has_objects(old, after) =>
            {
                return Some(self.revert_items(old, after, now).into());
            }
            (Value::Array(after), Value::Array(now)) => {
                let old = before.as_array().map_or(&[][..], Vec::as_slice);
                match list(old, after, now) {
                    Some(items) => return Some(items.into()),
                    None => self.contested.push(self.keys.join(".")),
                }
            }
            // The key was the edit's own, and its new value is the user's.
            _ if before.is_null() && !after.is_string() => return None,
            _ => self.contested.push(self.keys.join(".")),
        }
        Some(before.clone())
    }

    /// Returns `now` with each item of `after` replaced by the item of `before` at the same index,
    /// or removed if there is none. Other items are kept.
    fn revert_items(&mut self, before: &[Value], after: &[Value], now: &[Value]) -> Vec<Value> {
        let mut items = now.to_vec();
        for (index, new_item) in after.iter().enumerate() {
            let old_item = before.get(index);
            let mut position = items.iter().position(|item| item == new_item);
            if position.is_none() {
                if old_item.is_none_or(|old_item| items.contains(old_item)) {
                    continue;
                }
                self.contested.push(self.keys.join("."));
                position = find_edited_item(&items, new_item);
            }
            let range = position.map_or(items.len()..items.len(), |start| start..start + 1);
            items.splice(range, old_item.cloned());
        }
        items.extend(before.iter().skip(after.len()).filter(|item| !now.contains(item)).cloned());
        items
    }

    fn object(&mut self, before: &Value, after: &Value, now: &Value) -> Option<Value> {
        let keys = |value: &Value| -> Vec<String> {
            value.as_object().into_iter().flat_map(Map::keys).cloned().collect()
        };
        let added = keys(after).into_iter().filter(|key| before.get(key).is_none());
        let mut patch = Map::new();
        for key in keys(before).into_iter().chain(added) {
            self.keys.push(key.clone());
            let change = self.value(&before[&key], &after[&key], &now[&key]);
            self.keys.pop();
            patch.extend(change.map(|change| (key, change)));
        }
        let is_emptied = keys(now).iter().all(|key| patch.get(key) == Some(&Value::Null));
        let is_top = self.keys.is_empty();
        if before.is_null() && !is_top && (is_emptied || self.unit == Some(&self.keys)) {
            return Some(Value::Null);
        }
        (!patch.is_empty()).then(|| patch.into())
    }
}

/// Returns the index of the item that was `original` before the user edited it: the server with the
/// same `name`, or else the hook group that shares a `command` with it.
fn find_edited_item(items: &[Value], original: &Value) -> Option<usize> {
    fn list_commands(group: &Value) -> impl Iterator<Item = &Value> {
        group["hooks"].as_array().into_iter().flatten().filter_map(|hook| hook.get("command"))
    }
    items.iter().position(|item| match original.get("name") {
        Some(name) => item["name"] == *name,
        None => {
            list_commands(item).any(|command| list_commands(original).any(|own| own == command))
        }
    })
}

/// `now`, with the run of items that the edit wrote swapped for the run that it replaced.
fn list(before: &[Value], after: &[Value], now: &[Value]) -> Option<Vec<Value>> {
    let start = before.iter().zip(after).take_while(|(old, new)| old == new).count();
    let (old, new) = (&before[start..], &after[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    let place = match new {
        [] => now.starts_with(&before[..start]).then_some(start),
        _ => now.windows(new.len()).position(|run| run == new),
    };
    match place {
        Some(place) => Some([&now[..place], old, &now[place + new.len()..]].concat()),
        None if old.is_empty() && !new.iter().any(|item| now.contains(item)) => Some(now.into()),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reverted(before: Value, after: Value, mut now: Value) -> Value {
        let reversal = revert(&before, &after, &now, None);
        assert_eq!(reversal.contested, [""; 0]);
        reversal.patch.iter().for_each(|patch| json_patch::merge(&mut now, patch));
        now
    }

    #[test]
    fn an_added_item_goes_and_the_users_items_stay() {
        let lists = [json!([1, 2]), json!([1, 2, 3]), json!([0, 2, 3, 4])];
        let [before, after, now] = lists.map(|list| json!({ "hooks": list }));
        assert_eq!(reverted(before, after, now), json!({ "hooks": [0, 2, 4] }));
    }

    #[test]
    fn forced_revert_of_one_server_keeps_the_other_servers() {
        let build_list = |other: &str, ours: &str| json!({ "mcp": [{ "name": "other", "key": other }, { "name": "ours", "run": ours }] });
        let mut before = build_list("token", "old");
        let mut after = build_list("token", "new");
        remove_unchanged(&mut before, &mut after);
        assert!(!format!("{before}{after}").contains("token"));
        let reversal = revert(&before, &after, &build_list("rotated", "edited"), None);
        assert_eq!(reversal.contested, ["mcp"]);
        assert_eq!(reversal.patch, Some(build_list("rotated", "old")));
        let restored = build_list("rotated", "old");
        assert_eq!(reverted(before, after, restored.clone()), restored);
    }

    #[test]
    fn forced_revert_of_one_hook_keeps_another_agents_hook() {
        let build_group = |command: &str, timeout: u32| json!({ "hooks": [{ "command": command, "timeout": timeout }] });
        let other = build_group("commonly-mcp hook --server-name=other", 1);
        let before = json!({ "Stop": [build_group("old/commonly-mcp hook", 1)] });
        let after = json!({ "Stop": [build_group("commonly-mcp hook", 1)] });
        let now = json!({ "Stop": [other, build_group("commonly-mcp hook", 2)] });
        let expected = json!({ "Stop": [other, before["Stop"][0]] });
        assert_eq!(revert(&before, &after, &now, None).patch, Some(expected));
    }

    #[test]
    fn a_table_that_the_edit_made_stays_for_the_users_keys() {
        let (after, now) = (json!({ "a": { "ours": 1 } }), json!({ "a": { "ours": 1, "b": 2 } }));
        assert_eq!(reverted(json!({}), after.clone(), now), json!({ "a": { "b": 2 } }));
        assert_eq!(reverted(json!({}), after.clone(), after), json!({}));
    }
}
