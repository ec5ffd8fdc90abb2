//! Remembers a host's addresses. The client would otherwise look them up for every request, on a
//! new thread each time, even when its connection is still open.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use http::Uri;
use ureq::config::Config;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

use crate::process::lock;

/// Short enough for the retries of one request to find a collector that has moved.
const LIFETIME: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct RememberingResolver(Mutex<Option<(Uri, Instant, ResolvedSocketAddrs)>>);

impl Resolver for RememberingResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        if let Some((known, since, addresses)) = &*lock(&self.0)
            && known == uri
            && since.elapsed() < LIFETIME
        {
            return Ok(addresses.clone());
        }
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        *lock(&self.0) = Some((uri.clone(), Instant::now(), addresses.clone()));
        Ok(addresses)
    }
}
