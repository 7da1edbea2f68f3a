//! The keys that OpenClaw 2026.3.7 and 2026.9.6 take, in the parts of a config that are checked.

/// Those that 2026.9.6 takes.
pub const HEARTBEAT: &[&str] = &[
    "accountId",
    "activeHours",
    "agentId",
    "directPolicy",
    "every",
    "isolatedSession",
    "lightContext",
    "model",
    "prompt",
    "session",
    "target",
    "timeoutSeconds",
    "to",
];
/// Those that only 2026.3.7 takes.
pub const OLDER_HEARTBEAT: &[&str] =
    &["ackMaxChars", "includeReasoning", "suppressToolErrorWarnings"];
/// Commonly's own settings, which no gateway takes.
pub const KERNEL_HEARTBEAT: &[&str] = &["global", "fixedPod"];
pub const ACTIVE_HOURS: &[&str] = &["end", "start", "timezone"];
pub const CHANNEL_HEARTBEAT: &[&str] = &["showAlerts", "showOk", "useIndicator"];
/// A plugin's channel, such as `commonly`, has a schema of its own.
pub const STRICT_CHANNELS: &[&str] = &[
    "defaults",
    "bluebubbles",
    "discord",
    "googlechat",
    "imessage",
    "irc",
    "msteams",
    "signal",
    "slack",
    "telegram",
    "whatsapp",
];
pub const QUEUE_CHANNELS: &[&str] = &[
    "discord",
    "googlechat",
    "imessage",
    "irc",
    "matrix",
    "mattermost",
    "msteams",
    "signal",
    "slack",
    "telegram",
    "webchat",
    "whatsapp",
];
