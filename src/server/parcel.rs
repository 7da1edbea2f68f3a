//! What a transport sends along with a request, through rmcp, to the handler.

use std::sync::{Arc, Mutex};

use commonly_tools::kernel::lock;
use rmcp::model::{ClientJsonRpcMessage, Extensions, GetExtensions, JsonObject, JsonRpcMessage};
use tokio_util::sync::CancellationToken;

/// rmcp keeps it until the request has been handled.
pub struct Parcel {
    /// The tool's arguments, which were cut out of the message to save copies.
    arguments: Mutex<Option<JsonObject>>,
    /// Lets a transport cancel a call when rmcp cannot.
    pub cancel: CancellationToken,
    /// The request's place under the transport's limits. Dropping it frees the place.
    _place: Box<dyn Send + Sync>,
}

impl Parcel {
    pub fn new(arguments: Option<JsonObject>, place: impl Send + Sync + 'static) -> Arc<Self> {
        let (arguments, cancel) = (Mutex::new(arguments), CancellationToken::new());
        Arc::new(Self { arguments, cancel, _place: Box::new(place) })
    }

    pub fn attach_to(self: Arc<Self>, message: &mut ClientJsonRpcMessage) {
        if let JsonRpcMessage::Request(call) = message {
            call.request.extensions_mut().insert(self);
        }
    }

    pub fn find(extensions: &Extensions) -> Option<&Arc<Self>> {
        extensions.get()
    }

    pub fn take_arguments(&self) -> Option<JsonObject> {
        lock(&self.arguments).take()
    }
}
