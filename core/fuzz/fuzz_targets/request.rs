//! Whatever decodes as a request is written the same after a trip through either format.

#![no_main]

use spansink::OtlpFileFormat::{self, JsonLines, Proto};
use spansink::otlp::{ExportTraceServiceRequest, into_spans};
use spansink::{Encoder, decode_request};

fn encode(format: OtlpFileFormat, request: &ExportTraceServiceRequest) -> Option<Vec<u8>> {
    let (mut encoder, mut full_records) = (Encoder::new(format), Vec::new());
    for (origin, span) in into_spans(request.clone()) {
        encoder.push(&origin, span, &mut full_records).ok()?;
    }
    let record = encoder.finish().filter(|_| full_records.is_empty())?;
    Some(record.bytes()[if format == Proto { 4 } else { 0 }..].to_vec())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(request) = decode_request(bytes) else {
        return;
    };
    let [Some(json), Some(proto)] = [JsonLines, Proto].map(|format| encode(format, &request))
    else {
        return;
    };
    let [from_json, from_proto] = [json, proto].map(|encoded| {
        // As text, in which NaN equals itself.
        String::from_utf8(encode(JsonLines, &decode_request(&encoded).unwrap()).unwrap()).unwrap()
    });
    assert_eq!(from_json, from_proto);
});
