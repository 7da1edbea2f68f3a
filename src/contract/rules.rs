//! Every kind of finding. A new rule is one entry here and one fixture.

use commonly_tools::suggest;
use serde::{Serialize, Serializer};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Info,
    Warning,
    Error,
}

struct Definition {
    id: &'static str,
    level: Level,
    summary: &'static str,
    explanation: &'static str,
}

macro_rules! rules {
    ($($name:ident $id:literal $level:ident $summary:literal $explanation:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Rule { $(#[doc = $summary] $name),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            fn definition(self) -> Definition {
                match self {
                    $(Self::$name => Definition {
                        id: $id,
                        level: Level::$level,
                        summary: $summary,
                        explanation: $explanation,
                    }),*
                }
            }
        }
    };
}

rules! {
    ToolRemoved "tool-removed" Error "A declared tool is not there."
    "Every call to it fails. Restore it, or remove it from the manifest and from the prompts."

    ToolRenamed "tool-renamed" Error "A declared tool is gone, and a similar one has appeared."
    "Calls to the old name fail. The pairing is a guess from names, arguments and descriptions. \
     Keep the old name beside the new one until no prompt teaches it."

    ToolAdded "tool-added" Warning "A tool is there that is not declared."
    "Nothing breaks, but agents can do something that the manifest does not show. Declare it."

    AnnotationWeakened "annotation-weakened" Error "A tool is less safe than declared."
    "It stopped being read-only or idempotent, or became destructive or open-world. Clients use \
     these hints to approve and repeat calls unasked. An absent hint counts as MCP's default."

    DescriptionChanged "description-changed" Warning "A description or title changed or went."
    "Models choose tools and arguments by these words, so behaviour may change though every call \
     stays valid."

    DefaultChanged "default-changed" Warning "A default value changed."
    "A call that leaves the value out stays valid, but may now do something else."

    OutputSchemaRemoved "output-schema-removed" Error "A tool no longer has an output schema."
    "Programs that read its structured result can no longer count on one."

    PropertyRemoved "property-removed" Error "An argument or result field is gone."
    "The argument is now refused or silently ignored; the field is no longer promised. This holds \
     even where the object allows undeclared properties."

    PropertyClaimed "property-claimed" Warning "An open input has a new optional argument."
    "The declared schema let any value through under this name, and the name now has a type. \
     Only a caller that already sent it, undeclared, can break."

    Required "required-changed" Error "An argument became required, or a result field optional."
    "Calls without the argument are refused; readers of the field may find nothing."

    Type "type-changed" Error "An input takes fewer types, or an output gives more."
    "`integer` counts as a part of `number`, and `null` as a type of its own."

    Enum "enum-changed" Error "An input takes fewer fixed values, or an output gives more."
    "`enum`, `const` and unions of them are compared as sets of values, however they are spelled."

    Bounds "bounds-changed" Error "An input's limits are tighter, or an output's looser."
    "This covers a number's range and `multipleOf`, and the size of a string, array or object."

    Pattern "pattern-changed" Error "An input gained a pattern, or an output lost one."
    "Patterns are compared as text, so a rewritten one is reported. Waive it if it matches the \
     same strings."

    Format "format-changed" Error "An input gained a format, or an output lost one."
    "Many validators enforce `format`, so it is treated as a constraint. Replacing one counts too."

    Items "items-changed" Error "An input array's items became constrained, or an output's free."
    "This covers adding or dropping `items` or `uniqueItems`. A change inside `items` is reported \
     under its own rule, at a path ending in `[]`."

    Union "union-changed" Error "An input lost an alternative, or an output gained one."
    "Alternatives of `anyOf` and `oneOf` are matched by what they accept, not by position."

    AdditionalProperties "additional-properties-changed" Error
    "An input object was closed, or an output object opened."
    "Calls with undeclared properties are refused, or results hold properties that a reader \
     validating against the declared schema refuses."

    UnknownKeyword "unknown-keyword-changed" Error "A keyword changed whose effect is not judged."
    "Examples are `not`, `if`, `patternProperties`, `prefixItems`, a `oneOf` whose alternatives \
     may overlap, a recursive `$ref`, and vendor keywords. Read the change, and waive it if it is \
     harmless."

    Compatible "compatible-change" Info "Something changed that breaks no caller."
    "An input takes more, an output promises more, a hint became safer or a description was added."

    InstructionsChanged "instructions-changed" Warning "The server's instructions changed."
    "Clients put them before the model in every conversation, so read the new text."

    ServerPromptChanged "server-prompt-changed" Error "A server's prompt is gone, or takes less."
    "A prompt of `prompts/list` went, lost an argument or requires a new one, so requests fail."

    ResourceRemoved "resource-removed" Error "A resource or resource template is gone."
    "Reading it fails. If the server's resources come and go with its data, waive the whole rule."

    RouteMissing "route-missing" Error "The kernel lacks a route that a tool calls."
    "The tool fails, or loses a feature if the route is optional. Upgrade the kernel or filter \
     the tool out."

    RouteUserOnly "route-user-only" Error "A route that a tool calls refuses agent tokens."
    "The kernel has the route, but only for people, so the tool gets a 401."

    RouteNewerOnly "route-newer-only" Warning "The kernel lacks a route that only newer ones have."
    "The route is missing or user-only, and the manifest marks it `newerOnly`, so this is expected \
     of an older kernel."

    AnswerUnreadable "answer-unreadable" Error "A kernel's record cannot be decoded."
    "It lacks a field that identifies it, or is no object. The tool leaves the record out, or \
     fails if that was the whole answer."

    AnswerFieldMissing "answer-field-missing" Error "A field that we rely on is gone."
    "Every known kernel sends it, and none of this kernel's records had it. The tool still \
     answers, but with less, or wrongly. A renamed field also shows as a new one."

    AnswerFieldMistyped "answer-field-mistyped" Error "A field holds a value that we cannot read."
    "Its type or format changed. The tool takes the field as absent, and says nothing."

    AnswerFieldAdded "answer-field-added" Info "A kernel's record has a field that we do not know."
    "Nothing breaks. Most tools pass it on to the model."

    GatewayToolMissing "gateway-tool-missing" Error "The gateway lacks a tool that it owes."
    "The manifest's `gatewayName` says what is owed. If every tool is missing, the Commonly plugin \
     is off or has no account with a runtime token."

    GatewayDiffers "gateway-differs" Info "A tool is on one side only, and is not owed."
    "The gateway's plugin and the MCP server offer different sets of tools by design."

    PromptUnknownTool "prompt-unknown-tool" Error "A prompt names a tool that is not there."
    "Agents are told to call something that they do not have. Waive a mention that only says the \
     tool is gone."

    PromptBrokenTool "prompt-broken-tool" Error "A prompt names a tool that this kernel breaks."
    "The tool is declared, but a route that it cannot do without is missing or user-only."

    PromptUnknownArgument "prompt-unknown-argument" Error "A prompt teaches an unknown argument."
    "The call names it, as in `tool({ name })` or `tool(name: value)`. It is refused or ignored."

    PromptMissingArgument "prompt-missing-argument" Error "A prompt leaves out a required argument."
    "An agent that copies the call is refused. Write `...` in a call that is shortened on purpose."

    PromptPositionalName "prompt-positional-name" Warning
    "A prompt's positional placeholder is no argument's name."
    "MCP arguments have names, so a model must guess which one `tool(word)` means. A word that \
     ends in an argument's name, like `devPodId`, is accepted."

    WaiverStale "waiver-stale" Error "A waiver matches no finding."
    "Left in place, it would hide the same drift when it returns. Delete it."
}

impl Rule {
    pub fn id(self) -> &'static str {
        self.definition().id
    }

    pub fn level(self) -> Level {
        self.definition().level
    }

    pub fn named(id: &str) -> Result<Self, String> {
        let rules = || Self::ALL.iter().copied();
        rules()
            .find(|rule| rule.id() == id)
            .ok_or_else(|| suggest::unknown("rule", id, rules().map(Self::id)))
    }

    pub fn explain(self) -> String {
        let Definition { id, level, summary, explanation } = self.definition();
        format!("{id} ({level})\n\n{summary}\n{explanation}\n")
    }

    /// One line per rule.
    pub fn list() -> String {
        let line = |rule: &Self| {
            let Definition { id, level, summary, .. } = rule.definition();
            format!("{id:<30} {level:<8} {summary}\n")
        };
        Self::ALL.iter().map(line).collect()
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}
