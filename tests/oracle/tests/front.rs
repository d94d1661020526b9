use std::io::{Read, Write};
use std::net::TcpStream;

use dynalint_oracle::front::Front;

fn post(front: &mut Front, operation: &str, body: &str) -> std::io::Result<String> {
    let mut stream = TcpStream::connect(front.address())?;
    write!(
        stream,
        "POST / HTTP/1.1\r\nConnection: close\r\nX-Amz-Target: DynamoDB_20120810.{operation}\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    )?;
    front.serve_one().map_err(std::io::Error::other)?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    Ok(response)
}

#[test]
fn the_front_speaks_http_on_loopback() {
    let mut front = Front::bind(0).unwrap();
    assert!(front.address().starts_with("127.0.0.1:"));
    for (operation, body, status, content) in [
        ("ListTables", "{}", 200, r#"{"TableNames":[]}"#),
        ("ListTables", "{", 400, "#SerializationException"),
        ("ExecuteStatement", "{}", 400, "#UnknownOperationException"),
        ("DescribeTable", r#"{"TableName": "absent"}"#, 400, "#ResourceNotFoundException"),
    ] {
        let response = post(&mut front, operation, body).unwrap();
        assert!(
            response.starts_with(&format!("HTTP/1.1 {status}")) && response.contains(content),
            "{response}"
        );
    }
}
