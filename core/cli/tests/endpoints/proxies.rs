//! Endpoints behind a proxy.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use crate::send_command::{run, traces};
use crate::spans;
use crate::tls::Party;

/// Tunnels one connection to `target`, and tells the head of the request for it.
fn start_proxy(target: SocketAddr) -> (SocketAddr, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let (tell, heads) = mpsc::channel();
    thread::spawn(move || {
        let (client, _) = listener.accept()?;
        let lines = BufReader::new(&client).lines().map_while(Result::ok);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        tell.send(head.join("\n")).unwrap();
        let server = TcpStream::connect(target)?;
        (&client).write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server, &mut &client));
            io::copy(&mut &client, &mut &server)
        })
    });
    (address, heads)
}

#[test]
fn both_transports_go_through_the_proxy_unless_the_host_is_exempt() {
    let (party, traces) = (Party::new(), traces(spans(0..3)));
    for protocol in ["http/protobuf", "grpc"] {
        for exempt in ["", "0.0.0.0/32"] {
            let receiver = party.serve(None);
            let (proxy, heads) = start_proxy(receiver.address);
            // It leads to the receiver, yet does not count as loopback, which is always exempt.
            let authority = format!("0.0.0.0:{}", receiver.address.port());
            let variables = [
                ("PROTOCOL", protocol),
                ("ENDPOINT", &format!("https://{authority}")),
                ("CERTIFICATE", party.certificate.to_str().unwrap()),
                ("https_proxy", &format!("http://me:p%40ss@{proxy}")),
                ("no_proxy", exempt),
            ];
            let (status, printed) = run(&traces, &[], &variables);
            assert_eq!((status, receiver.spans()), (0, spans(0..3)), "{printed}");
            let head = heads.try_recv().ok();
            assert_eq!(head.is_some(), exempt.is_empty(), "{protocol}");
            if let Some(head) = head {
                assert!(head.starts_with(&format!("CONNECT {authority} ")), "{head}");
                assert!(head.contains("Basic bWU6cEBzcw=="), "{head}");
            }
        }
    }
}
