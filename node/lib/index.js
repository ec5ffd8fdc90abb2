'use strict';

const { FileSpanExporter } = require('./exporter.js');
const { read } = require('./read.js');
const { Sink } = require('./sink.js');

module.exports = { FileSpanExporter, Sink, read };
