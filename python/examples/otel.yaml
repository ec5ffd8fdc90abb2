file_format: "1.0"
tracer_provider:
  processors:
    - batch:
        exporter:
          spansink:
            output_directory: traces
