"""Seeded requests and responses in the shape of each LLM API."""


def sampling(d):
    return d.subset(
        {
            "model": d.pick("fern-2", "", "priced"),
            "temperature": d.pick(1, 0.7),
            "top_p": 0.9,
            "stream": d.chance(),
        }
    )


def cost(d):
    parts = {"total": 0.5, "input": 0.1, "output": 0.2, "cache_read": 1, "cache_write": 0.05}
    itemised = d.subset(
        parts | {"currency": d.pick("USD", "usd", "EUR"), "source": "model_pricing"}
    )
    return d.subset({"cost_usd": 0.004, "cost": d.pick(0.002, itemised, itemised)}, 0.3)


def counts(d, *names, probability=0.8):
    return d.subset({name: d.count() for name in names}, probability)


def function(d, schema="parameters"):
    return {"name": d.pick("tide", "wind", " ")} | d.subset(
        {"description": d.text(), schema: d.object(1), "strict": d.chance()}, 0.7
    )


def content(d, part):
    return d.text() if d.chance() else d.some(lambda: part(d))


def chat_part(d):
    return d.pick(
        {"type": "text", "text": d.text()},
        {"type": "refusal", "refusal": d.text()},
        {
            "type": "image_url",
            "image_url": {"url": "https://example.test/a.png"} | d.subset({"detail": "low"}),
        },
        {"type": "input_audio", "input_audio": {"data": "AA==", "format": "wav"}},
        {"type": "file", "file": {"file_id": "f1"}},
        {"type": "video", "text": d.text()},
    ) | d.subset({"cache_control": {"type": "ephemeral"}}, 0.2)


def chat_call(d):
    return {
        "id": d.pick("c1", "c2"),
        "type": d.pick("function", "function", "function", "custom"),
        "function": {"name": "tide", "arguments": d.arguments()},
    }


def chat_message(d):
    said, named = {"content": content(d, chat_part)}, d.subset({"name": "Mo"}, 0.3)
    return d.pick(
        {"role": d.pick("system", "developer", "user", "user", "critic")} | said | named,
        {"role": "assistant"}
        | d.subset(said | {"tool_calls": d.some(lambda: chat_call(d))}, 0.7)
        | named,
        {"role": "tool", "tool_call_id": "c1"} | said,
        {"role": "function", "name": "tide", "content": d.pick(d.text(), None)},
    )


def chat(d):
    tool = lambda: d.pick(
        {"type": "function", "function": function(d)},
        {"type": "custom", "name": "sql"},
        {"type": "shell"},
    )
    options = {
        "max_tokens": 50, "max_completion_tokens": 64, "stop": d.pick("END", ["a", ""], []), "n": d.pick(1, 2), "seed": -7,
        "frequency_penalty": 0, "presence_penalty": 0.5, "reasoning_effort": d.pick("low", " "), "reasoning": {"effort": "high"},
        "response_format": {"type": d.pick("json_object", "json_schema", "text")},
        "modalities": d.pick(["text"], ["audio"], ["text", "audio"]), "tools": d.some(tool), "user": "u", "store": True,
        "metadata": {}, "tool_choice": "auto", "logit_bias": {}, "top_k": 3,
    }  # fmt: skip
    choice = lambda: d.subset(
        {
            "message": {"role": "assistant"}
            | d.subset({"content": d.text(), "tool_calls": d.some(lambda: chat_call(d))}, 0.7),
            "finish_reason": d.pick(
                "stop", "length", "tool_calls", "function_call", "content_filter", "complete"
            ),
        },
        0.9,
    )
    usage = counts(d, "prompt_tokens", "completion_tokens", "total_tokens") | cost(d)
    usage |= d.subset(
        {
            "prompt_tokens_details": counts(d, "cached_tokens"),
            "cache_write_tokens": 3,
            "completion_tokens_details": counts(d, "reasoning_tokens"),
        }
    )
    request = (
        {"messages": d.some(lambda: chat_message(d), 4)} | sampling(d) | d.subset(options, 0.3)
    )
    return request, {"choices": d.some(choice, 2)} | d.subset(
        {"id": "cc", "model": d.pick("fern-2-03", "priced"), "usage": usage}, 0.8
    )


def responses_part(d):
    return d.pick(
        {"type": d.pick("input_text", "output_text", "text"), "text": d.text()},
        {"type": "output_text", "text": d.text(), "annotations": []},
        {"type": "refusal", "refusal": d.text()},
        {"type": "input_image"}
        | d.subset({"image_url": "u", "file_id": "f", "detail": "low", "x": 1}),
        {"type": "input_file"}
        | d.subset({"file_data": "AA==", "file_id": "f", "file_url": "u", "filename": "a"}),
    )


def responses_item(d):
    call = {"call_id": d.pick("c1", "c2", " ")} | d.subset({"id": "i1", "status": "completed"}, 0.3)
    role = d.pick("user", "system", "developer", "assistant", "critic")
    return d.pick(
        {"role": role, "content": content(d, responses_part)} | d.subset({"type": "message"}),
        {
            "type": "message",
            "id": "m1",
            "role": "assistant",
            "content": d.some(lambda: responses_part(d)),
        },
        {"type": "function_call", "name": "tide", "arguments": d.arguments()} | call,
        {"type": "function_call_output", "output": d.value(1)}
        | d.pick(call, call, {"name": "tide", "namespace": "sea"}),
        {"type": "custom_tool_call", "name": d.pick("sql", "sql", " "), "input": d.arguments()}
        | call,
        {"type": "custom_tool_call_output", "output": d.value(1)} | call,
        {"type": d.pick("reasoning", "output_text"), "summary": [], "text": d.text()},
    )


def responses(d):
    built_in = lambda: (
        {"type": d.pick("web_search", "file_search", "shell", "apply_patch", "mcp", "custom")}
        | d.subset({"name": d.text()}, 0.3)
    )
    tool = lambda: d.pick(
        {"type": "function"} | function(d),
        {"type": "function", "function": function(d)},
        built_in(),
    )
    options = {
        "instructions": d.text(), "max_output_tokens": 99, "previous_response_id": d.pick("r0", " "), "tools": d.some(tool),
        "reasoning": {"effort": d.pick("high", "")}, "text": {"format": {"type": d.pick("json_schema", "text")}},
        "client_metadata": {"x-codex-installation-id": "i"}, "include": [], "store": False,
    }  # fmt: skip
    usage = counts(d, "input_tokens", "output_tokens", "total_tokens") | cost(d)
    usage |= d.subset(
        {
            "input_tokens_details": counts(d, "cached_tokens", "cache_write_tokens"),
            "output_tokens_details": counts(d, "reasoning_tokens"),
        }
    )
    answer = {
        "id": "r1", "model": "fern-3", "usage": usage, "output": d.some(lambda: responses_item(d), 4),
        "status": d.pick("completed", "incomplete", "incomplete", "failed"),
        "incomplete_details": d.pick(None, {"reason": d.pick("max_output_tokens", "content_filter", "other")}),
    }  # fmt: skip
    request = (
        {"input": d.pick(d.text(), *[d.some(lambda: responses_item(d), 4)] * 3)}
        | sampling(d)
        | d.subset(options, 0.4)
    )
    return request, d.subset(answer, 0.85) | d.subset({"output_text": d.text()}, 0.3)


def anthropic_result(d):
    result = d.pick(d.text(), [{"type": "text", "text": d.text()}])
    return {"type": "tool_result", "tool_use_id": "t1", "content": result} | d.subset(
        {"is_error": d.chance()}
    )


def anthropic_part(d):
    return d.pick(
        {"type": "text", "text": d.text()},
        {"type": "text", "text": d.text(), "citations": []},
        {"type": "tool_use", "id": "t1", "name": "tide", "input": d.object(1)},
        anthropic_result(d),
        {"type": d.pick("image", "document"), "source": {"type": "url", "url": "u"}},
        {"type": "thinking", "thinking": d.text()},
    )


def anthropic(d):
    message = lambda: {
        "role": d.pick("user", "user", "assistant", "system", "critic"),
        "content": content(d, d.pick(anthropic_part, anthropic_result)),
    }
    tool = lambda: d.pick(
        function(d, "input_schema") | d.subset({"cache_control": {}}),
        {"type": "bash_20250124", "name": "bash"},
    )
    options = {
        "max_tokens": 64,
        "stop_sequences": ["END"],
        "top_k": 5,
        "tools": d.some(tool),
        "thinking": {},
        "tool_choice": {"type": "any"},
    }
    tokens = lambda: counts(
        d, "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
    )
    usage = tokens() | cost(d) | d.subset({"iterations": d.some(tokens)}, 0.3)
    reason = d.pick(
        "end_turn",
        "max_tokens",
        "tool_use",
        "refusal",
        "stop_sequence",
        "pause_turn",
        "model_context_window_exceeded",
    )
    request = (
        {"messages": d.some(message)}
        | sampling(d)
        | d.subset(options)
        | d.subset({"system": content(d, anthropic_part)}, 0.7)
    )
    answer = d.subset(
        {"id": "m1", "role": "assistant", "model": "oak-1", "stop_reason": reason, "usage": usage},
        0.85,
    )
    return request, {"type": "message", "content": d.some(lambda: anthropic_part(d))} | answer


def gemini_part(d):
    return d.pick(
        {"text": d.text()},
        {"text": d.text()},
        {"text": d.text()} | d.subset({"thought": d.chance(), "thoughtSignature": "s"}),
        {
            d.pick("inlineData", "fileData", "executableCode", "codeExecutionResult", "other"): {
                "a": 1
            }
        },
    )


def gemini_function(d, kind, details):
    return {
        kind: {"name": d.pick("tide", "wind", "moon")}
        | d.subset({"id": f"c{d.randrange(9)}"})
        | details
    }


def gemini_model_parts(d):
    call = lambda: gemini_function(d, "functionCall", d.subset({"args": d.object(1)}, 0.8))
    return d.some(lambda: gemini_part(d), 2) + d.some(call, d.pick(0, 2))


def gemini_turn(d):
    if d.chance():
        return {"role": "model", "parts": gemini_model_parts(d)}
    parts = lambda: d.some(lambda: gemini_part(d), 2)
    result = lambda: gemini_function(
        d, "functionResponse", {"response": d.object(1)} | d.subset({"parts": parts()}, 0.3)
    )
    return d.subset({"role": "user"}) | {"parts": parts() + d.some(result, d.pick(0, 2))}


def gemini(d):
    built_in = [
        "googleSearch",
        "googleSearchRetrieval",
        "codeExecution",
        "urlContext",
        "retrieval",
        "googleMaps",
        "enterpriseWebSearch",
        "computerUse",
    ]
    declaration = lambda: {key: value for key, value in function(d).items() if key != "strict"}
    tool = lambda: (
        d.subset({"functionDeclarations": d.some(declaration)})
        | d.subset({name: {} for name in built_in}, 0.15)
    )
    config = d.subset(
        {
            "temperature": 1,
            "topP": 0.5,
            "maxOutputTokens": 32,
            "stopSequences": ["END"],
            "topK": 3,
            "responseMimeType": "application/json",
        }
    )
    system = {"parts": d.some(lambda: {"text": d.text()}, 2)}
    options = {
        "model": "moss-1",
        "generationConfig": config,
        "tools": d.some(tool),
        "systemInstruction": system,
    }
    filtered = [
        "SAFETY",
        "BLOCKLIST",
        "PROHIBITED_CONTENT",
        "IMAGE_SAFETY",
        "RECITATION",
        "SPII",
        "LANGUAGE",
        "IMAGE_PROHIBITED_CONTENT",
        "IMAGE_RECITATION",
        "ESCALATION",
        "OTHER",
    ]
    reason = d.pick(
        "STOP",
        "STOP",
        "MAX_TOKENS",
        "TOOL_CODE",
        "FINISH_REASON_UNSPECIFIED",
        "",
        d.choice(filtered),
        d.choice(filtered),
    )
    candidate = lambda: (
        d.subset(
            {"content": {"role": "model", "parts": gemini_model_parts(d)}, "finishReason": reason},
            0.9,
        )
        | d.subset({"index": 0})
    )
    usage = counts(d, "promptTokenCount", "candidatesTokenCount", "totalTokenCount") | d.subset(
        {"promptTokenCount": 12.0}, 0.1
    )
    usage |= counts(
        d,
        "cachedContentTokenCount",
        "thoughtsTokenCount",
        "toolUsePromptTokenCount",
        probability=0.4,
    )
    answer = d.subset(
        {
            "candidates": d.some(candidate, 2),
            "usageMetadata": usage,
            "modelVersion": "moss-1-a",
            "responseId": "g1",
        },
        0.85,
    )
    feedback = d.subset(
        {"blockReason": d.pick("BLOCK_REASON_UNSPECIFIED", *filtered), "safetyRatings": []}
    )
    return {"contents": d.some(lambda: gemini_turn(d))} | d.subset(options), answer | d.subset(
        {"promptFeedback": feedback}, 0.3
    )


def oci_content(d):
    text = lambda: {"type": "TEXT"} | d.subset({"text": d.text()}, 0.9)
    part = lambda: d.pick(text(), text(), {"type": "IMAGE", "imageUrl": {"url": "u"}})
    return d.pick(d.text(), d.some(text), d.some(part))


def oci_call(d):
    function = d.subset(
        {"name": "tide", "arguments": d.pick(d.arguments(), d.value(1)), "parameters": d.object(1)},
        0.75,
    )
    return d.subset({"id": "c1", "type": "FUNCTION"}) | d.pick(function, {"function": function})


def oci_message(d):
    members = {
        "role": d.pick("SYSTEM", "USER", "ASSISTANT", "ASSISTANT", "TOOL", "user", "DEVELOPER"),
        "content": oci_content(d),
        "toolCalls": d.some(lambda: oci_call(d), 2),
        "toolCallId": "c1",
    }
    return d.subset(members, 0.8)


def oci(d):
    api = {"apiFormat": d.pick("GENERIC", "GENERIC", "COHERE", "cohere", "COHEREV2")}
    turn = lambda: d.subset(
        {"role": d.pick("USER", "CHATBOT", "system", "Tool"), "message": d.text()}, 0.8
    )
    tool = lambda: d.subset({"type": "FUNCTION", "name": "tide", "description": d.text()}, 0.8)
    options = {
        "messages": d.some(lambda: oci_message(d), 4), "message": d.text(), "chatHistory": d.some(turn),
        "preambleOverride": d.text(), "maxTokens": 9, "temperature": 1, "topP": 0.5, "stop": ["END"],
        "stopSequences": ["STOP"], "tools": d.some(tool), "isStream": True,
    }  # fmt: skip
    if api["apiFormat"].upper() == "COHERE":
        # In an event, it would overwrite the annotation's own.
        del options["messages"]
    reasons = "stop COMPLETE STOP_SEQUENCE length max_tokens MAX_TOKENS tool_calls TOOL_CALL content_filter ERROR"
    said = lambda: {"message": oci_message(d), "finishReason": d.choice(reasons.split())}
    usage = counts(d, "promptTokens", "completionTokens", "totalTokens")
    usage |= d.subset({"promptTokensDetails": counts(d, "cachedTokens")})
    answer = {
        "GENERIC": {"choices": d.some(lambda: d.subset(said(), 0.9), 2)},
        "COHEREV2": said() | {"id": "o1"},
    }.get(api["apiFormat"]) or {
        "text": d.text(),
        "toolCalls": d.some(lambda: oci_call(d), 2),
        "finishReason": said()["finishReason"],
    }
    request, answer = api | d.subset(options, 0.7), api | d.subset(answer | {"usage": usage}, 0.85)
    serving = d.subset({"modelId": "elm", "endpointId": "e1"})
    envelope = d.subset({"compartmentId": "c", "servingMode": serving}, 0.8)
    return (
        envelope | {"chatRequest": request} if d.chance(0.8) else request,
        {"modelId": "elm-1", "chatResponse": answer} if d.chance(0.8) else answer,
    )


def loose_usage(d):
    names = """
        prompt_tokens input_tokens inputTokens input completion_tokens output_tokens completionTokens outputTokens output
        total_tokens totalTokens total cached_tokens cachedTokens cache_read_tokens cache_read_input_tokens cacheReadTokens
        cacheReadInputTokens cacheRead cache_write_tokens cache_creation_input_tokens cacheWriteTokens
        cacheCreationInputTokens cacheWrite uncached_input_tokens uncachedInputTokens
    """
    details = {
        name: counts(d, "cached_tokens")
        for name in ["prompt_tokens_details", "input_tokens_details"]
    }
    return counts(d, *names.split(), probability=0.15) | d.subset(details, 0.2) | cost(d)


def unknown(d):
    return d.object(), d.object() | d.subset(
        {"usage": loose_usage(d), "token_usage": loose_usage(d), "model": "yew"}, 0.7
    )


def replay(d):
    call = lambda: d.subset(
        {
            key: d.text()
            for key in [
                "id",
                "tool_call_id",
                "call_id",
                "name",
                "toolName",
                "tool_name",
                "function_name",
            ]
        }
        | {key: d.value(1) for key in ["arguments", "args", "input"]}
        | {"function": d.subset({"name": "tide", "arguments": d.value(1)})},
        0.3,
    )
    said = {
        "provider": "acme",
        "systemPrompt": d.text(),
        "prompt": d.text(),
        "messages": d.some(lambda: chat_message(d)),
    }
    answer = {
        "role": "bot",
        "content": content(d, anthropic_part),
        "tool_calls": d.some(call),
        "usage": loose_usage(d),
    }
    return d.pick({"source": "openclaw.hook"}, {"placeholderRequest": None}) | d.subset(
        said, 0.7
    ), {"openclaw": {}} | d.subset(answer, 0.7)
