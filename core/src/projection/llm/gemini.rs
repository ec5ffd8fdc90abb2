//! Google's Gemini `generateContent` API.

use std::collections::BTreeSet;

use super::normal;
use super::shape::Shape::{Array, ArrayOf, Count, Number, Object, ObjectOf, Text};
use super::shape::{Shapes, TEXTS, check, check_without_nulls, require};
use super::{Finish, GEMINI, Params, Request, Response, Usage};
use crate::projection::json::{Arena, Json};

const PROVIDER: &str = "gemini";
const CALL: &str = "functionCall";
const RESULT: &str = "functionResponse";

/// A part holds at most one of these.
const PAYLOADS: [&str; 7] = [
    "text",
    "inlineData",
    "fileData",
    CALL,
    RESULT,
    "executableCode",
    "codeExecutionResult",
];

const FILTERED_PROMPT: [&str; 4] = ["SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "IMAGE_SAFETY"];
const FILTERED_ANSWER: [&str; 6] = [
    "RECITATION",
    "SPII",
    "LANGUAGE",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
    "ESCALATION",
];

const REQUEST: Shapes = &[
    ("generationConfig", Object),
    ("model", Text),
    ("systemInstruction", Object),
    ("tools", ArrayOf(&Object)),
];
const CONFIG: Shapes = &[
    ("maxOutputTokens", Count),
    ("stopSequences", TEXTS),
    ("temperature", Number),
    ("topP", Number),
];
const RESPONSE: Shapes = &[
    ("candidates", ArrayOf(&ObjectOf(CANDIDATE))),
    ("modelVersion", Text),
    ("responseId", Text),
    ("usageMetadata", Object),
];
const CANDIDATE: Shapes = &[
    ("content", ObjectOf(&[("parts", Array)])),
    ("finishReason", Text),
];

pub fn request<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Request<'a>> {
    check_without_nulls(body, REQUEST)?;
    let config = body.get("generationConfig");
    if config.exists() {
        check_without_nulls(config, CONFIG)?;
    }
    let mut messages = Vec::new();
    if let Some(system) = body.get("systemInstruction").existing() {
        messages.extend(system_message(arena, system)?);
    }
    for turn in body.get("contents").as_array()? {
        push_turn(arena, *turn, &mut messages)?;
    }
    Some(Request {
        model: body.str("model"),
        messages: arena.array(messages).items(),
        tools: tools(arena, body.get("tools").items())?,
        params: Params::camel_case(config, "maxOutputTokens", config.get("stopSequences")),
        ..Request::default()
    })
}

/// The name of a part's payload. Nothing if the part is malformed.
fn payload(part: Json) -> Option<&'static str> {
    check_without_nulls(part, &[("text", Text)])?;
    let mut held = PAYLOADS.into_iter().filter(|name| part.has(name));
    let first = held.next().unwrap_or("unknown");
    held.next().is_none().then_some(first)
}

/// Nothing if it is malformed; no message if it has no text.
fn system_message<'a>(arena: &'a Arena, system: Json<'a>) -> Option<Option<Json<'a>>> {
    check_without_nulls(system, &[("role", Text)])?;
    let texts = arena.map(system.get("parts"), |part| {
        (payload(part)? == "text").then(|| part.get("text"))
    })?;
    let text = normal::lines(arena, texts.items().iter().copied());
    let has_text = text.as_str().is_some_and(|text| !text.is_empty());
    Some(has_text.then(|| normal::message(arena, "system", text)))
}

fn push_turn<'a>(arena: &'a Arena, turn: Json<'a>, messages: &mut Vec<Json<'a>>) -> Option<()> {
    check_without_nulls(turn, &[("role", Text)])?;
    let parts = turn.get("parts").as_array()?;
    parts.iter().try_for_each(|part| payload(*part).map(drop))?;
    let content = content(arena, parts)?;
    let (calls, results) = (calls(arena, parts)?, functions(parts, RESULT)?);
    let or_empty = content.or("".into());
    match (turn.str("role").unwrap_or("user"), calls, &results[..]) {
        ("user", [], []) => messages.push(normal::message(arena, "user", or_empty)),
        ("model", [], []) => messages.push(normal::message(arena, "assistant", or_empty)),
        ("model", calls, []) => {
            let calls = arena.array(calls.iter().map(|call| normal::chat_call(arena, *call)));
            let message = normal::message(arena, "assistant", content);
            messages.push(arena.with(message, [("tool_calls", calls)]));
        }
        ("user", [], results) => {
            let said = content.existing();
            messages.extend(said.map(|content| normal::message(arena, "user", content)));
            for (id, result) in results {
                let message = normal::message(arena, "tool", result_content(arena, *result)?);
                messages.push(arena.with(message, [("tool_call_id", Json::Str(id))]));
            }
        }
        _ => return None,
    }
    Some(())
}

/// What the parts say, leaving out thoughts, calls and results: a string if it is only plain text.
fn content<'a>(arena: &'a Arena, parts: &[Json<'a>]) -> Option<Json<'a>> {
    let (mut said, mut is_plain) = (Vec::new(), true);
    for &part in parts.iter().filter(|part| !part.get("thought").is_true()) {
        said.push(match payload(part)? {
            CALL | RESULT => continue,
            "text" => normal::part(arena, "text", part.get("text"), part),
            kind => normal::native(arena, PROVIDER, kind, part),
        });
        is_plain &= part.has("text") && part.has_only(&["text"]);
    }
    Some(if is_plain {
        normal::lines(arena, said.iter().map(|part| part.get("text")))
    } else {
        arena.array(said)
    })
}

/// The calls or results among the parts, each with its id, which is its name if it has none.
fn functions<'a>(parts: &[Json<'a>], kind: &str) -> Option<Vec<(&'a str, Json<'a>)>> {
    let mut ids = BTreeSet::new();
    let functions = parts.iter().filter_map(|part| part.get(kind).existing());
    let functions = functions.map(|function| {
        check_without_nulls(function, &[("id", Text)])?;
        let name = function.str("name")?;
        let id = function.str("id").unwrap_or(name);
        (!name.is_empty() && !id.is_empty() && ids.insert(id)).then_some((id, function))
    });
    functions.collect()
}

fn calls<'a>(arena: &'a Arena, parts: &[Json<'a>]) -> Option<&'a [Json<'a>]> {
    let calls = functions(parts, CALL)?.into_iter().map(|(id, call)| {
        check_without_nulls(call, &[("args", Object)])?;
        let arguments = call.get("args").or(arena.object([]));
        Some(normal::call(arena, id.into(), call.get("name"), arguments))
    });
    arena.array(calls.collect::<Option<Vec<_>>>()?).as_array()
}

fn result_content<'a>(arena: &'a Arena, result: Json<'a>) -> Option<Json<'a>> {
    let text = Json::Str(arena.str(&result.get("response").object()?.text()?));
    let Some(parts) = result.get("parts").existing() else {
        return Some(text);
    };
    let parts = arena.map(parts, |part| {
        let kind = payload(part).filter(|kind| !matches!(*kind, CALL | RESULT))?;
        Some(normal::native(arena, PROVIDER, kind, part))
    })?;
    let text = normal::part(arena, "text", text, Json::Absent);
    Some(arena.array([text].into_iter().chain(parts.items().iter().copied())))
}

fn tools<'a>(arena: &'a Arena, groups: &[Json<'a>]) -> Option<&'a [Json<'a>]> {
    const DECLARATIONS: &str = "functionDeclarations";
    let mut tools = Vec::new();
    for &group in groups {
        check_without_nulls(group, &[(DECLARATIONS, Array)])?;
        for &function in group.get(DECLARATIONS).items() {
            check_without_nulls(function, &[("description", Text)])?;
            require(!function.str("name")?.is_empty())?;
            tools.push(normal::part(arena, "function", function, Json::Absent));
        }
        let others = arena.without(group, &[DECLARATIONS]);
        let kind = others.members().first().map(|(name, _)| *name);
        let kind = kind.or((!group.has(DECLARATIONS)).then_some("unknown"));
        tools.extend(kind.map(|kind| normal::native(arena, PROVIDER, kind, others)));
    }
    arena.array(tools).as_array()
}

pub fn response<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Response<'a>> {
    check(body, RESPONSE)?;
    let (candidate, feedback) = (body.get("candidates").first(), body.get("promptFeedback"));
    if feedback.exists() {
        check_without_nulls(feedback, &[("blockReason", Text)])?;
    }
    let parts = candidate.get("content").get("parts").items();
    require(!parts.iter().any(|part| part.has(RESULT)))?;
    let calls = calls(arena, parts)?;
    let finish = match candidate.str("finishReason").unwrap_or_default() {
        "" | "FINISH_REASON_UNSPECIFIED" | "STOP" if !calls.is_empty() => Some(Finish::ToolUse),
        "" | "FINISH_REASON_UNSPECIFIED" => match feedback.str("blockReason") {
            None | Some("" | "BLOCK_REASON_UNSPECIFIED") => None,
            Some(reason) => Some(filtered_or_other(reason)),
        },
        "STOP" => Some(Finish::Complete),
        "TOOL_CODE" => Some(Finish::ToolUse),
        "MAX_TOKENS" => Some(Finish::Length),
        reason if FILTERED_ANSWER.contains(&reason) => Some(Finish::ContentFilter),
        reason => Some(filtered_or_other(reason)),
    };
    let counts = body.get("usageMetadata");
    let (usage, thoughts) = usage(counts)?;
    // Relay names the API only when it has something particular to record.
    let is_named = thoughts.is_some()
        || !counts.get("toolUsePromptTokenCount").is_nothing()
        || !candidate.has_only(&["content", "finishReason"]);
    Some(Response {
        api: if is_named { GEMINI } else { "" },
        id: body.str("responseId"),
        model: body.str("modelVersion"),
        message: content(arena, parts)?,
        calls,
        finish,
        usage,
        reasoning_tokens: thoughts,
        cost: None,
    })
}

/// The counts, and the thoughts that the completion's leaves out.
pub fn usage(counts: Json) -> Option<(Usage, Option<u64>)> {
    let count = |name| token_count(counts.get(name));
    let (prompt, completion) = (count("promptTokenCount")?, count("candidatesTokenCount")?);
    let thoughts = count("thoughtsTokenCount")?;
    let parts = [
        prompt,
        completion,
        thoughts,
        count("toolUsePromptTokenCount")?,
    ];
    let sum = parts.into_iter().flatten().reduce(u64::saturating_add);
    let counts = [prompt, completion, count("totalTokenCount")?.or(sum)];
    let usage = Usage::of_counts(counts, count("cachedContentTokenCount")?);
    Some((usage, thoughts))
}

fn filtered_or_other(reason: &str) -> Finish<'_> {
    if FILTERED_PROMPT.contains(&reason) {
        Finish::ContentFilter
    } else {
        Finish::Other(reason)
    }
}

/// A count, which Google's clients may write as a whole float. Nothing if it is malformed.
fn token_count(count: Json) -> Option<Option<u64>> {
    match count {
        Json::Absent | Json::Null => Some(None),
        Json::Float(count) => (count == count as u64 as f64).then_some(Some(count as u64)),
        _ => count.as_u64().map(Some),
    }
}
