//! The member names of OTLP/JSON.

macro_rules! members {
    ($($member:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Member {
            $($member,)*
            Unknown,
        }

        impl Member {
            #[inline]
            pub fn standard(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$member),)*
                    _ => None,
                }
            }

            /// The name in quotes, and a colon.
            #[inline(always)]
            pub fn compact(self) -> &'static str {
                match self {
                    $(Self::$member => concat!('"', $name, "\":"),)*
                    Self::Unknown => unreachable!("no object usually has an unknown member"),
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$member => $name,)*
                    Self::Unknown => "an unknown member",
                }
            }
        }
    };
}

members! {
    Key "key"
    Value "value"
    StringValue "stringValue"
    BoolValue "boolValue"
    IntValue "intValue"
    DoubleValue "doubleValue"
    BytesValue "bytesValue"
    ArrayValue "arrayValue"
    KvlistValue "kvlistValue"
    Values "values"
    KeyStrindex "keyStrindex"
    StringValueStrindex "stringValueStrindex"
    TraceId "traceId"
    SpanId "spanId"
    ParentSpanId "parentSpanId"
    TraceState "traceState"
    Flags "flags"
    Name "name"
    Kind "kind"
    StartTimeUnixNano "startTimeUnixNano"
    EndTimeUnixNano "endTimeUnixNano"
    TimeUnixNano "timeUnixNano"
    Attributes "attributes"
    Events "events"
    Links "links"
    Status "status"
    Message "message"
    Code "code"
    DroppedAttributesCount "droppedAttributesCount"
    DroppedEventsCount "droppedEventsCount"
    DroppedLinksCount "droppedLinksCount"
    ResourceSpans "resourceSpans"
    Resource "resource"
    ScopeSpans "scopeSpans"
    Scope "scope"
    Spans "spans"
    Version "version"
    SchemaUrl "schemaUrl"
    EntityRefs "entityRefs"
    Type "type"
    IdKeys "idKeys"
    DescriptionKeys "descriptionKeys"
    ResourceLogs "resourceLogs"
    ResourceMetrics "resourceMetrics"
    ResourceProfiles "resourceProfiles"
}

impl Member {
    /// Recognises snake_case, and the names of older OTLP versions that Tempo still writes.
    pub fn nonstandard(name: &str) -> Option<Self> {
        let mut words = name.split('_');
        let mut camel = words.next()?.to_owned();
        for word in words {
            let (initial, rest) = word.split_at_checked(1)?;
            camel.extend(initial.chars().map(|letter| letter.to_ascii_uppercase()));
            camel.push_str(rest);
        }
        match &*camel {
            "batches" => Some(Self::ResourceSpans),
            "instrumentationLibrarySpans" => Some(Self::ScopeSpans),
            "instrumentationLibrary" => Some(Self::Scope),
            camel => Self::standard(camel),
        }
    }
}
