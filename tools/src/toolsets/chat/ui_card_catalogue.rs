//! Serves the UI card catalogue: the bundled one, or the user's file. No kernel route has one.

use std::error::Error;

use crate::toolsets::prelude::*;
use crate::workspace::Setting;

/// `tests/it/live/cards.rs` checks each signature, rule and example against the kernel's validator.
const BUNDLED_CATALOGUE: &str = include_str!("ui_card_catalogue.json");

pub struct UiCardCatalogue;

#[apply(view)]
#[derive(serde::Deserialize)]
pub struct Output {
    catalog_id: Option<String>,
    catalog_rev: Option<u64>,
    catalog_hash: Option<String>,
    #[serde(flatten)]
    grammar: Map<String, Value>,
}

impl Tool for UiCardCatalogue {
    const NAME: &str = "commonly_get_ui_card_catalogue";
    const TITLE: &str = "Get the card catalogue";
    const DESCRIPTION: &str = "The ids, grammar and examples for a card in commonly_post_message's \
        payload.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = &[];
    type Args = NoArguments;
    type Output = Output;

    async fn run(cx: &Context, _: NoArguments) -> Result<Output> {
        let read = || -> Result<_, Box<dyn Error>> {
            let Some(path) = &cx.options.ui_card_catalogue else {
                return Ok(serde_json::from_str(BUNDLED_CATALOGUE)?);
            };
            Ok(serde_json::from_str(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0)?)
        };
        read().map_err(|error| {
            let message = format!("The UI card catalogue is not a readable JSON object: {error}.");
            Status::NotFound.because(message, "Post plain text.").blaming(Setting::UiCards)
        })
    }
}
