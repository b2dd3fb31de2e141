// A part of the page that shows only the reply to its newest request.

import { call } from "./api.js";

export class Latest {
  #controller = null;

  /** `region` is dimmed during a request, and `alert` gets its error. */
  constructor(region, alert) {
    this.region = region;
    this.alert = alert;
  }

  cancel() {
    this.#controller?.abort();
    this.region.ariaBusy = null;
    this.alert.textContent = "";
  }

  /** `show` gets the reply, or null after an error. It is not called for an outdated request. */
  async request(path, options, show) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    this.region.ariaBusy = "true";
    let reply = null;
    try {
      reply = await call(path, { ...options, signal });
    } catch (error) {
      if (!signal.aborted) this.alert.textContent = error.message;
    }
    if (signal.aborted) return;
    this.region.ariaBusy = null;
    show(reply);
  }
}
