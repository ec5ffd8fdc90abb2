//! The Rust builders. One that does not fit the destination is recorded, and refused on opening.

use std::path::PathBuf;
use std::time::Duration;

use super::{
    AttributeMapping, MarkProjection, OpenTelemetryConfig, OpenTelemetryType, OtlpEndpointSettings,
    OtlpFileSinkSettings, OtlpTransport, TlsSettings, TraceDestination,
};
use crate::format::OtlpFileFormat;

/// File options.
impl OpenTelemetryConfig {
    /// Sets the directory that holds the file.
    pub fn with_output_directory(self, directory: impl Into<PathBuf>) -> Self {
        self.set_file("output_directory", |file| {
            file.output_directory = directory.into()
        })
    }

    /// Sets the file's name within the output directory.
    pub fn with_filename(mut self, filename: impl Into<PathBuf>) -> Self {
        self.named_by_filename = true;
        self.set_file("filename", |file| file.path = Some(filename.into()))
    }

    /// Sets the file's format.
    pub fn with_format(self, format: OtlpFileFormat) -> Self {
        self.set_file("format", |file| file.format = format)
    }

    /// Sets whether an existing file is kept (the default) or emptied.
    pub fn with_append(self, append: bool) -> Self {
        self.set_file("append", |file| file.append = append)
    }

    fn set_file(
        mut self,
        option: &'static str,
        set: impl FnOnce(&mut OtlpFileSinkSettings),
    ) -> Self {
        match &mut self.destination {
            TraceDestination::File(file) => set(file),
            TraceDestination::Otlp(_) => _ = self.inapplicable.insert(option),
        }
        self
    }
}

/// Endpoint options.
impl OpenTelemetryConfig {
    /// Sets the collector's URL.
    pub fn with_endpoint(self, url: impl Into<String>) -> Self {
        self.set_endpoint("endpoint", |otlp| otlp.endpoint = url.into())
    }

    /// Sets how requests reach the collector.
    pub fn with_transport(self, transport: OtlpTransport) -> Self {
        self.set_endpoint("transport", |otlp| otlp.transport = transport)
    }

    /// Adds a header to every request.
    pub fn with_header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.set_endpoint("headers", |otlp| {
            otlp.headers.insert(name.into(), value.into());
        })
    }

    /// Adds a header whose value is in an environment variable.
    pub fn with_header_env(self, name: impl Into<String>, variable: impl Into<String>) -> Self {
        self.set_endpoint("header_env", |otlp| {
            otlp.header_env.insert(name.into(), variable.into());
        })
    }

    /// Adds a header whose value is in a file, read for each request.
    pub fn with_header_file(self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.set_endpoint("header_file", |otlp| {
            otlp.header_file.insert(name.into(), path.into());
        })
    }

    /// Sets a private authority or a client certificate.
    pub fn with_tls(self, tls: TlsSettings) -> Self {
        self.set_endpoint("tls", |otlp| otlp.tls = tls)
    }

    /// Sets how long a request may go unanswered, and for how long it is retried.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        self.set_endpoint("timeout", |otlp| otlp.timeout = timeout)
    }

    /// Sets the hosts besides loopback that may be reached without TLS.
    pub fn with_insecure_http_hosts(self, hosts: impl IntoIterator<Item: Into<String>>) -> Self {
        self.set_endpoint("insecure_http_hosts", |otlp| {
            otlp.insecure_http_hosts = strings(hosts)
        })
    }

    fn set_endpoint(
        mut self,
        option: &'static str,
        set: impl FnOnce(&mut OtlpEndpointSettings),
    ) -> Self {
        match &mut self.destination {
            TraceDestination::Otlp(otlp) => set(otlp),
            TraceDestination::File(_) => _ = self.inapplicable.insert(option),
        }
        self
    }
}

/// Projection, resource and batch options, for either kind of destination.
impl OpenTelemetryConfig {
    /// Sets the convention by which events become spans.
    pub fn with_type(mut self, convention: OpenTelemetryType) -> Self {
        self.projection.r#type = convention;
        self
    }

    /// Sets what a mark becomes.
    pub fn with_mark_projection(mut self, projection: MarkProjection) -> Self {
        self.projection.mark_projection = projection;
        self
    }

    /// Sets the marks that stay span events when marks become tool spans.
    pub fn with_mark_exclude_names(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.projection.mark_exclude_names = strings(names);
        self
    }

    /// Copies the attribute `key` under the name `alias`.
    pub fn with_attribute_mapping(
        mut self,
        key: impl Into<String>,
        alias: impl Into<String>,
    ) -> Self {
        let (key, alias) = (key.into(), alias.into());
        self.projection
            .attribute_mappings
            .push(AttributeMapping { key, alias });
        self
    }

    /// Sets which metadata become span attributes.
    pub fn with_promote_metadata_prefixes(
        mut self,
        prefixes: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        self.projection.promote_metadata_prefixes = strings(prefixes);
        self
    }

    /// Sets which root metadata become resource attributes.
    pub fn with_promote_resource_metadata_prefixes(
        mut self,
        prefixes: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        self.projection.promote_resource_metadata_prefixes = strings(prefixes);
        self
    }

    /// Sets the instrumentation scope's name on projected spans.
    pub fn with_instrumentation_scope(mut self, name: impl Into<String>) -> Self {
        self.projection.instrumentation_scope = name.into();
        self
    }

    /// Sets how long, in event time, a closed scope can still be a parent.
    pub fn with_completed_span_context_ttl_millis(mut self, millis: u64) -> Self {
        self.projection.completed_span_context_ttl_millis = millis;
        self
    }

    /// Sets `service.name`.
    pub fn with_service_name(mut self, name: impl Into<String>) -> Self {
        self.resource.service_name = Some(name.into());
        self
    }

    /// Sets `service.namespace`.
    pub fn with_service_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.resource.service_namespace = Some(namespace.into());
        self
    }

    /// Sets `service.version`.
    pub fn with_service_version(mut self, version: impl Into<String>) -> Self {
        self.resource.service_version = Some(version.into());
        self
    }

    /// Adds a resource attribute.
    pub fn with_resource_attribute(
        mut self,
        key: impl Into<String>,
        value: impl Into<String>,
    ) -> Self {
        self.resource
            .resource_attributes
            .insert(key.into(), value.into());
        self
    }

    /// Sets how many spans may wait before a producer does.
    pub fn with_max_queue_size(mut self, spans: usize) -> Self {
        self.batch.max_queue_size = Some(spans);
        self
    }

    /// Sets the most spans in one record.
    pub fn with_max_export_batch_size(mut self, spans: usize) -> Self {
        self.batch.max_export_batch_size = Some(spans);
        self
    }

    /// Sets how long a span may wait for its batch to fill.
    pub fn with_scheduled_delay_millis(mut self, millis: u64) -> Self {
        self.batch.scheduled_delay_millis = Some(millis);
        self
    }
}

fn strings(items: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}
