//! Serves the engine over HTTP, so that an SDK's tests can reach it. It checks no signature, and
//! so listens on the loopback interface alone.

use std::io::Read;
use std::net::Ipv4Addr;

use anyhow::{Result, anyhow};
use dynalint::engine::Database;
use tiny_http::{Header, Request, Response, Server};

use crate::endpoint::{Endpoint, Reply};

/// The 16 MB that DynamoDB takes, with room for JSON's own syntax.
const MAX_BODY_BYTES: u64 = 32 << 20;

pub struct Front {
    server: Server,
    database: Database,
}

impl Front {
    /// Port 0 picks a free one.
    pub fn bind(port: u16) -> Result<Self> {
        let server = Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|error| anyhow!(error))?;
        Ok(Self { server, database: Database::default() })
    }

    pub fn address(&self) -> String {
        self.server.server_addr().to_string()
    }

    pub fn serve_one(&mut self) -> Result<()> {
        let mut request = self.server.recv()?;
        let (status, body) = match self.reply(&mut request) {
            Ok(body) => (200, body),
            Err(body) => (400, body),
        };
        let json = Header::from_bytes("Content-Type", "application/x-amz-json-1.0")
            .map_err(|()| anyhow!("the header is not ASCII"))?;
        let response =
            Response::from_data(body.to_string()).with_status_code(status).with_header(json);
        // A client that has hung up is no reason to stop serving others.
        _ = request.respond(response);
        Ok(())
    }

    fn reply(&mut self, request: &mut Request) -> Reply {
        let target = request.headers().iter().find(|header| header.field.equiv("X-Amz-Target"));
        let operation = target.and_then(|it| it.value.as_str().strip_prefix("DynamoDB_20120810."));
        let operation = operation.unwrap_or_default().to_owned();
        let body = std::io::BufReader::new(request.as_reader().take(MAX_BODY_BYTES));
        // What is not JSON goes on as null, which the engine refuses as malformed.
        self.database.call(&operation, &serde_json::from_reader(body).unwrap_or_default())
    }
}
