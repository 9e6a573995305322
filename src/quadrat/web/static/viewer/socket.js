// A viewer's link to the server. A socket that has closed is opened again by the next request.

export class SocketLink {
  hasCatalog = true;
  mayClose = true;
  socket = null;

  get ready() {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  // A reply is the length of its JSON, the JSON, and then any bytes.
  ask(request) {
    return new Promise((resolve, reject) => {
      const send = () => this.socket.send(JSON.stringify(request));
      if (this.ready) send();
      else {
        this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/view/socket`);
        Object.assign(this.socket, { binaryType: "arraybuffer", onopen: send });
      }
      this.socket.onclose = ({ reason }) => reject(Object.assign(new Error(reason || "the server can't be reached"), { wasSilent: !reason }));
      this.socket.onmessage = ({ data }) => {
        const end = 4 + new DataView(data).getUint32(0, true);
        resolve({ reply: JSON.parse(new TextDecoder().decode(data.slice(4, end))), payload: data.slice(end) });
      };
    });
  }

  stop() {
    if (this.ready) this.socket.send("stop");
  }

  close() {
    this.socket?.close();
  }
}
