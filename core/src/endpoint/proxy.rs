//! Which proxy the usual variables name for an endpoint.
//!
//! tonic reads none of them. ureq takes the first that is set, whatever the URL's scheme, and
//! finds no subdomain or address range in `no_proxy`.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;
use ureq::{Proxy, ProxyProtocol};

use super::client::{bare_host, is_loopback, port};

pub(super) fn for_url(url: &Uri) -> Result<Option<Proxy>, String> {
    choose(url, |name| std::env::var(name).ok())
}

fn choose(url: &Uri, lookup: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, String> {
    let variable = |kind: &str| {
        let name = format!("{kind}_proxy");
        [name.clone(), name.to_uppercase()]
            .into_iter()
            .filter_map(|name| Some((lookup(&name)?, name)))
            .find(|(value, _)| !value.trim().is_empty())
    };
    let is_exempt =
        variable("no").is_some_and(|(list, _)| list.split(',').any(|entry| covers(entry, url)));
    let named = url
        .scheme_str()
        .and_then(variable)
        .or_else(|| variable("all"));
    let Some((value, name)) = named.filter(|_| !is_exempt && !is_loopback(url)) else {
        return Ok(None);
    };
    match Proxy::new(value.trim()) {
        Ok(proxy) if proxy.protocol() == ProxyProtocol::Http => Ok(Some(proxy)),
        // The value may hold a password.
        _ => Err(format!(
            "{name} must be an http:// proxy; to connect directly, add {} to no_proxy",
            bare_host(url)
        )),
    }
}

fn covers(entry: &str, url: &Uri) -> bool {
    let host = bare_host(url).trim_end_matches('.').to_ascii_lowercase();
    let entry = entry.trim().to_ascii_lowercase();
    let entry = entry
        .strip_suffix(&format!(":{}", port(url)))
        .unwrap_or(&entry)
        .trim_matches(['[', ']']);
    let domain = entry.trim_start_matches('*').trim_matches('.');
    match (host.parse::<IpAddr>(), entry.parse::<IpNet>()) {
        _ if entry == "*" => true,
        (Ok(address), Ok(range)) => range.contains(&address),
        (Ok(address), Err(_)) => entry.parse() == Ok(address),
        (Err(_), _) => format!(".{host}").ends_with(&format!(".{domain}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Result<Option<String>, String> {
        let lookup = |name: &str| {
            let found = variables.iter().find(|(key, _)| *key == name);
            found.map(|(_, value)| value.to_string())
        };
        Ok(choose(&url.parse().unwrap(), lookup)?.map(|proxy| proxy.host().into()))
    }

    #[test]
    fn the_schemes_own_variable_comes_before_all_proxy() {
        let all = [
            ("ALL_PROXY", "all"),
            ("HTTP_PROXY", "http://plain:1"),
            ("https_proxy", ""),
            ("HTTPS_PROXY", "secure:1"),
        ];
        for (url, variables, expected) in [
            ("https://a.invalid", &all[..], Some("secure")),
            ("http://a.invalid", &all, Some("plain")),
            ("https://a.invalid", &all[..3], Some("all")),
            ("https://a.invalid", &all[1..3], None),
            ("http://localhost:0", &all, None),
        ] {
            assert_eq!(chosen(url, variables).unwrap().as_deref(), expected);
        }
    }

    #[test]
    fn no_proxy_covers_subdomains_ports_and_address_ranges() {
        for (host, list, is_direct) in [
            ("a.lab.invalid", "other, LAB.invalid", true),
            ("lab.invalid", ".lab.invalid", true),
            ("a.lab.invalid.", "*.lab.invalid", true),
            ("collab.invalid", "lab.invalid,,", false),
            ("lab.invalid", "lab.invalid:443", true),
            ("lab.invalid:4317", "lab.invalid:443", false),
            ("192.0.2.1", "192.0.2.0/24", true),
            ("192.0.2.1", "192.0.2.2/32,2.1", false),
            ("[2001:db8::1]", "2001:db8:0::1", true),
            ("192.0.2.1", "*", true),
        ] {
            let variables = [("https_proxy", "proxy"), ("NO_PROXY", list)];
            let proxy = chosen(&format!("https://{host}"), &variables).unwrap();
            assert_eq!(proxy.is_none(), is_direct, "{host} {list}");
        }
    }

    #[test]
    fn a_proxy_of_another_kind_is_neither_bypassed_nor_quoted() {
        for value in ["socks5://me:hunter2@proxy", "https://proxy", "hunter2 x"] {
            let error = chosen("https://a.invalid", &[("ALL_PROXY", value)]).unwrap_err();
            assert!(error.starts_with("ALL_PROXY must") && !error.contains("hunter2"));
        }
    }
}
