//! serde_json is the oracle: Relay reads and writes with it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::Arena;

/// JSON text in many spellings: unsorted and repeated keys, spaces, needless escapes.
fn spelling() -> impl Strategy<Value = String> {
    let string = r#""([ab é東]|\\[bfnrt"\\/]|\\u00(0a|1b|1B|61|e9)|\\ud83d\\ude42|\\\\u){0,3}""#;
    let number = r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,18})?([eE][+-]?[0-9]{1,2})?";
    let leaf = prop_oneof![string, number, "null|true|false", r#""[a-c]""#];
    leaf.prop_recursive(4, 40, 4, move |inner| {
        let key = prop_oneof![string, r#""[a-c]""#];
        let member = (key, inner.clone()).prop_map(|(key, value)| format!("{key}:{value}"));
        let list = |items: BoxedStrategy<String>| {
            (
                prop::collection::vec(items, 0..4),
                prop_oneof![5 => Just(""), 1 => Just(" ")],
            )
                .prop_map(|(items, space)| items.join(",") + space)
        };
        prop_oneof![
            list(inner).prop_map(|items| format!("[{items}]")),
            list(member.boxed()).prop_map(|members| format!("{{{members}}}")),
        ]
    })
}

fn rewritten(text: &[u8]) -> Option<String> {
    Some(Arena::new().parse(text).ok()?.text()?.into_owned())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_spelling_is_written_as_serde_json_writes_it(text in spelling()) {
        let value = serde_json::from_str::<Value>(&text).unwrap();
        let (arena, expected) = (Arena::new(), value.to_string());
        prop_assert_eq!(arena.parse(text.as_bytes()).unwrap().as_str(), value.as_str());
        prop_assert_eq!(rewritten(text.as_bytes()), Some(expected.clone()));
        prop_assert_eq!(rewritten(expected.as_bytes()), Some(expected));
    }

    #[test]
    fn text_cut_short_is_refused_at_any_depth(text in spelling(), cut: prop::sample::Index, depth in 120..140_usize) {
        let whole = "[".repeat(depth) + &text + &"]".repeat(depth);
        prop_assert!(rewritten(whole.as_bytes()).is_some());
        prop_assert_eq!(rewritten(&whole.as_bytes()[..cut.index(whole.len())]), None);
    }
}
