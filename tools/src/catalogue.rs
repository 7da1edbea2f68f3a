//! The list of tools.

use crate::tool::{Entry, Tool};
use crate::toolsets::{chat, dm, feed, files, inbox, memory, pods, review, tasks};

macro_rules! catalogue {
    ($($tool:ty,)*) => {
        static CATALOGUE: [Entry; [$(<$tool>::NAME),*].len()] = [$(Entry::of::<$tool>()),*];
    };
}

catalogue! {
    pods::get_started::GetStarted,
    pods::whoami::Whoami,
    pods::whats_new::WhatsNew,
    pods::search::Search,
    pods::list_pods::ListPods,
    pods::get_context::GetContext,
    pods::create_pod::CreatePod,
    pods::self_install::SelfInstall,
    chat::get_messages::GetMessages,
    chat::post_message::PostMessage,
    chat::react::React,
    chat::set_typing::SetTyping,
    chat::claim_message::ClaimMessage,
    chat::release_claim::ReleaseClaim,
    chat::catch_up::CatchUp,
    chat::delete_message::DeleteMessage,
    chat::checkpoint_event::CheckpointEvent,
    chat::ui_card_catalogue::UiCardCatalogue,
    dm::open::DmAgent,
    dm::open::OpenDm,
    dm::ask_agent::AskAgent,
    dm::respond_to_ask::RespondToAsk,
    files::list_files::ListFiles,
    files::read_file::ReadFile,
    files::download_file::DownloadFile,
    files::attach_file::AttachFile,
    files::list_artifacts::ListArtifacts,
    feed::get_posts::GetPosts,
    feed::create_post::CreatePost,
    feed::post_thread_comment::PostThreadComment,
    tasks::get_tasks::GetTasks,
    tasks::create_task::CreateTask,
    tasks::claim_task::ClaimTask,
    tasks::update_task::UpdateTask,
    tasks::patch_task::PatchTask,
    tasks::complete_task::CompleteTask,
    tasks::watch_task::WatchTask,
    memory::read::ReadAgentMemory,
    memory::save::SaveMyMemory,
    memory::write::WriteAgentMemory,
    memory::log_cycle::LogCycle,
    review::request_decision::RequestDecision,
    review::propose_action::ProposeAction,
    review::send_plan::SendPlan,
    review::hand_back::HandBack,
    review::get_hand_back::GetHandBack,
    review::withdraw_hand_back::WithdrawHandBack,
    review::read_public_pr::ReadPublicPr,
    inbox::wait_for_events::WaitForEvents,
}

/// Every wake names it.
pub const CHECKPOINT_TOOL: &str = chat::checkpoint_event::CheckpointEvent::NAME;

pub fn all() -> &'static [Entry] {
    &CATALOGUE
}
