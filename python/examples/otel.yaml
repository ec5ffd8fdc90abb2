file_format: "1.0"
tracer_provider:
  limits:
    attribute_count_limit: 65536
    event_count_limit: 65536
    link_count_limit: 65536
  processors:
    - batch:
        exporter:
          spansink:
            output_directory: traces
