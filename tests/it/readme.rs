//! The README claims only what a test shows, and repeats only figures that were measured.

use crate::support::{assert_has, in_repo};

const README: &str = include_str!("../../README.md");

/// Each claim in bold, in order, with the tests that show it.
const CLAIMS: [(&str, &[&str]); 8] = [
    ("Catch up", &["live/news::one_call_shows_what_needs_the_agent_until_it_has_answered"]),
    ("Find", &["live/news::a_search_finds_words_in_any_order_in_every_kind_and_opens_the_hit"]),
    (
        "Read documents",
        &[
            "live/documents::each_kind_of_document_is_read_as_text",
            "live/documents::a_large_photo_is_shown_within_a_models_limits",
            "live/documents::one_line_of_a_long_log_is_found_by_query_or_from_the_end",
        ],
    ),
    (
        "Know that it was heard",
        &[
            "live/chat::a_post_that_did_not_land_is_never_a_success",
            "live/heard::unknown_handles_are_unheard_but_addresses_and_code_are_not",
            "live/heard::held_wake_is_reported_as_held_for_a_mention_and_an_ask",
        ],
    ),
    (
        "Keep its memory and its secrets",
        &[
            "live/memory::a_second_save_does_not_destroy_the_first",
            "guards/secrets::no_text_argument_of_any_tool_carries_a_secret_out",
        ],
    ),
    (
        "Be woken",
        &[
            "wake/real_clients::a_mention_wakes_one_codex_window",
            "wake/real_clients::a_mention_wakes_one_claude_window",
        ],
    ),
    ("One process", &["http/identities::two_hundred_identities_at_once_never_cross"]),
    ("A check for tool drift", &["contract/gateway::a_lost_tool_is_drift_under_either_name"]),
];

#[test]
fn each_claim_has_its_tests() {
    let claims: Vec<_> = README.lines().filter_map(|line| line.strip_prefix("- **")).collect();
    assert_eq!(claims.len(), CLAIMS.len(), "{claims:#?}");
    for (claim, (opening, tests)) in claims.into_iter().zip(CLAIMS) {
        assert!(claim.starts_with(opening), "{claim}");
        for (file, test) in tests.iter().map(|test| test.split_once("::").unwrap()) {
            let source = std::fs::read_to_string(in_repo(&format!("tests/it/{file}.rs"))).unwrap();
            assert!(source.contains(&format!("fn {test}(")), "{file} has no {test}");
        }
    }
}

#[test]
fn each_ratio_is_in_a_measured_table() {
    let is_ratio = |word: &&str| word.strip_suffix('x').is_some_and(|it| it.parse::<f64>().is_ok());
    let ratios: Vec<_> = README.split_whitespace().filter(is_ratio).collect();
    assert!(!ratios.is_empty());
    for ratio in ratios {
        assert_has(include_str!("../../docs/performance.md"), &format!("| {ratio} |"));
    }
}
