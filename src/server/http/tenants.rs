//! What is kept for each token (a tenant), for a bounded number of tokens.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use commonly_tools::kernel::lock;
use commonly_tools::kernel::{Endpoint, Token};
use commonly_tools::{Call, Context, Identity, Options, inbox};
use secrecy::{ExposeSecret, SecretString};

use super::limits::Share;
use super::refusal::Refusal;
use super::running::RunningCalls;
use super::token_check::{Standing, TokenCheck};

/// More than there can be calls and streams, so that some tenant is always idle.
const MOST_TENANTS: usize = 4096;

pub struct Tenant {
    pub identity: Arc<Identity>,
    pub share: Share,
    pub running: RunningCalls,
    pub standing: Standing,
}

pub struct Tenants {
    endpoint: Arc<Endpoint>,
    check: TokenCheck,
    tables: Mutex<Tables>,
}

/// Two tables, so that made-up tokens cannot push real ones out.
#[derive(Default)]
struct Tables {
    accepted: Table,
    strangers: Table,
}

impl Tenants {
    pub fn new(endpoint: Arc<Endpoint>, options: Arc<Options>) -> Self {
        Self { endpoint, check: TokenCheck::new(options), tables: Mutex::default() }
    }

    /// The tenant for a token that the kernel accepts.
    pub async fn admit(&self, token: SecretString) -> Result<Arc<Tenant>, Refusal> {
        let tenant = self.find_or_add(&token);
        self.verify(&tenant).await?;
        let mut tables = lock(&self.tables);
        if tables.strangers.0.remove(token.expose_secret()).is_some() {
            tables.accepted.insert(&token, tenant.clone());
        }
        Ok(tenant)
    }

    pub async fn verify(&self, tenant: &Tenant) -> Result<(), Refusal> {
        // Boxed, or every waiting call would keep room for a request to the kernel.
        Box::pin(self.check.verify(&tenant.identity, &tenant.standing)).await
    }

    pub fn count(&self) -> usize {
        lock(&self.tables).accepted.0.len()
    }

    /// Gives back the events that no agent has seen. Those that one has seen stay with it, since
    /// it can acknowledge them through another replica.
    pub async fn put_events_back(&self, options: &Arc<Options>) {
        let context = |(tenant, _): &(Arc<Tenant>, Instant)| {
            let (identity, options) = (Ok(tenant.identity.clone()), options.clone());
            Context::new(Call { identity, options, cancel: Default::default(), progress: None })
        };
        let all: Vec<_> = lock(&self.tables).accepted.0.values().map(context).collect();
        futures::future::join_all(all.iter().map(|cx| inbox::put_back(cx, false))).await;
    }

    fn find_or_add(&self, token: &SecretString) -> Arc<Tenant> {
        let mut tables = lock(&self.tables);
        if let Some(tenant) = tables.accepted.get(token).or_else(|| tables.strangers.get(token)) {
            return tenant;
        }
        let tenant = Arc::new(Tenant {
            identity: Identity::new(self.endpoint.clone(), Token::fixed(token.clone())),
            share: Share::default(),
            running: RunningCalls::default(),
            standing: Standing::default(),
        });
        tables.strangers.insert(token, tenant.clone());
        tenant
    }
}

/// Tenants by token, each with the time of its last request.
#[derive(Default)]
struct Table(HashMap<Box<str>, (Arc<Tenant>, Instant)>);

impl Table {
    fn get(&mut self, token: &SecretString) -> Option<Arc<Tenant>> {
        let (tenant, last_seen) = self.0.get_mut(token.expose_secret())?;
        *last_seen = Instant::now();
        Some(tenant.clone())
    }

    fn insert(&mut self, token: &SecretString, tenant: Arc<Tenant>) {
        if self.0.len() >= MOST_TENANTS {
            self.forget_idle_half();
        }
        self.0.insert(token.expose_secret().into(), (tenant, Instant::now()));
    }

    /// A tenant in use is kept. A second one for its token would have its own locks and limits.
    fn forget_idle_half(&mut self) {
        let is_idle = |tenant: &Arc<Tenant>| Arc::strong_count(tenant) == 1;
        let idle = self.0.values().filter(|(tenant, _)| is_idle(tenant));
        let mut times: Vec<_> = idle.map(|(_, last_seen)| *last_seen).collect();
        times.sort_unstable();
        if let Some(median) = times.get(times.len() / 2) {
            self.0.retain(|_, (tenant, last_seen)| !is_idle(tenant) || *last_seen > *median);
        }
    }
}
