'use strict';

const { Channel } = require('./channel.js');
const { refuseExtra } = require('./errors.js');
const native = require('./native.js');
const { optionsText } = require('./options.js');
const { pushSpan } = require('./spans.js');

/** @import { ExportResult, FileSettings } from '../types/index.js' */
/** @import { SdkSpan } from '../types/sdk.js' */

const SUCCESS = 0;
const FAILED = 1;

/** The SDK's `SpanExporter` for one file. */
class FileSpanExporter {
  #channel;

  /**
   * @param {FileSettings} settings
   * @param {never[]} extra
   */
  constructor(settings, ...extra) {
    refuseExtra('CONFIG', extra, "FileSpanExporter takes one file's settings");
    this.#channel = new Channel(native.openFile(optionsText(settings)));
  }

  get path() {
    return this.#channel.sink.paths()[0];
  }

  /**
   * @param {readonly SdkSpan[]} spans
   * @param {(result: ExportResult) => void} done
   */
  export(spans, done) {
    this.#export(spans).then(
      () => done({ code: SUCCESS }),
      (error) => done({ code: FAILED, error }),
    );
  }

  forceFlush() {
    return this.#channel.flush('startFlush');
  }

  shutdown() {
    return this.#channel.flush('startShutdown');
  }

  /** @param {readonly SdkSpan[]} spans */
  async #export(spans) {
    const { sink } = this.#channel;
    const flush = sink.startExport(() => {
      for (const span of spans) pushSpan(sink, span);
    });
    await this.#channel.wait(flush);
  }
}

module.exports = { FileSpanExporter };
