use squall_replay::{Break, Cause, Client, Failure, Report};

fn read(error: &str) -> Failure {
    let failures = Report::parse(&format!("Error: {error}\n")).failures;
    assert_eq!(failures.len(), 1, "{error}");
    failures[0].clone()
}

#[test]
fn each_client_gives_up_its_status_code_and_message() {
    let cases = [
        (
            "Error creating IAM Role web: MalformedPolicyDocument: Invalid principal: \"AWS\"\n\tstatus code: 400, request id: a",
            Client::AwsV1,
            "400|MalformedPolicyDocument|Invalid principal: \"AWS\"",
        ),
        (
            "adding it: ResourceNotFoundException: No such function\n{\n  RespMetadata: {\n    StatusCode: 404,\n  },\n}",
            Client::AwsV1,
            "404|ResourceNotFoundException|No such function",
        ),
        (
            r#"making a group: Status=404 Code="ResourceGroupNotFound""#,
            Client::Autorest,
            "404|ResourceGroupNotFound|",
        ),
        (
            "reading EC2 Instance: InvalidInstanceID.NotFound: Gone\n\tstatus code: 400, request id: a",
            Client::AwsV1,
            "400|InvalidInstanceID.NotFound|Gone",
        ),
        (
            "Error creating IAM Role web: InternalFailure:\n  status code: 500, request id: a",
            Client::AwsV1,
            "500|InternalFailure|",
        ),
        (
            "operation error IAM: GetRole, exceeded maximum number of attempts, 25, https response error StatusCode: 400, \
             RequestID: a, api error Throttling: Rate exceeded",
            Client::AwsV2,
            "400|Throttling|Rate exceeded",
        ),
        (
            "Creating group\n\nGroupsClient.BaseClient.Post(): unexpected status 400 with OData error:\nRequest_BadRequest: Bad owner.",
            Client::Hamilton,
            "400|Request_BadRequest|Bad owner.",
        ),
        (
            "Reading\n\nunexpected status 429 (429 Too Many Requests) with error: TooManyRequests: Slow down.",
            Client::AzureSdk,
            "429|TooManyRequests|Slow down.",
        ),
        (
            r#"Reading: unexpected status 503 (503 Service Unavailable) with response: {"error":{"code":"Busy","message":"Later"}}"#,
            Client::AzureSdk,
            "503|Busy|Later",
        ),
        (
            r#"blobs.Client#Get: Failure responding to request: StatusCode=403 -- Original Error: autorest/azure: Service returned an error. Status=403 Code="AuthorizationFailure" Message="Not allowed.""#,
            Client::Autorest,
            "403|AuthorizationFailure|Not allowed.",
        ),
        (
            "cannot read secret acl: No ACL for it. Using pat auth: host=h",
            Client::Databricks,
            "||No ACL for it",
        ),
        (
            r#"Request failed with status code: 500, ServerErrorResponse: {"incidentID":"1","code":"A0002","description":"Try later."}"#,
            Client::Bluemix,
            "500|A0002|Try later.",
        ),
        (
            "Request failed with status code: 400, BXNIM0415E: No such key.",
            Client::Bluemix,
            "400|BXNIM0415E|No such key.",
        ),
        (
            "Error getting VPC: Not now\n{\n  \"StatusCode\": 502,\n  \"Headers\": {},\n  \"Result\": {\"errors\": [{\"code\": \"bad_gateway\", \"message\": \"Not now\"}]}\n}",
            Client::IbmCore,
            "502|bad_gateway|Not now",
        ),
    ];
    for (error, client, expected) in cases {
        let failure = read(error);
        let reply = failure.reply().unwrap_or_else(|| panic!("{failure:?}"));
        let status = reply
            .status
            .map(|status| status.to_string())
            .unwrap_or_default();
        assert_eq!(
            format!(
                "{status}|{}|{}",
                reply.code.as_deref().unwrap_or_default(),
                reply.message
            ),
            expected
        );
        assert_eq!(failure.client, Some(client), "{error}");
    }
}

#[test]
fn gos_transport_errors_say_how_the_connection_broke() {
    let cases = [
        ("EOF", Break::Closed),
        ("unexpected EOF", Break::Cut),
        (
            "read tcp 10.0.0.1:1->10.0.0.2:443: read: connection reset by peer",
            Break::Reset,
        ),
        (
            "wsarecv: An existing connection was forcibly closed by the remote host.",
            Break::Reset,
        ),
        (
            "context deadline exceeded (Client.Timeout exceeded while awaiting headers)",
            Break::Silent,
        ),
        ("net/http: TLS handshake timeout", Break::Silent),
        (
            "dial tcp: lookup example.test: no such host",
            Break::Unreached,
        ),
    ];
    for (cause, expected) in cases {
        let failure = read(&format!(
            "cannot read group: Get \"https://example.test/api/2.0/x\": {cause}"
        ));
        assert_eq!(failure.cause, Cause::Transport(expected), "{cause}");
        assert_eq!(
            failure.call.url.as_deref(),
            Some("https://example.test/api/2.0/x")
        );
    }
}

#[test]
fn the_operation_and_the_attempts_are_read() {
    let failure = read(
        "operation error Auto Scaling: CreateLaunchConfiguration, exceeded maximum number of attempts, 3, \
         https response error StatusCode: 0, RequestID: , request send failed, Post \"https://example.test/\": EOF",
    );
    assert_eq!(failure.call.service.as_deref(), Some("autoscaling"));
    assert_eq!(
        failure.call.operation.as_deref(),
        Some("CreateLaunchConfiguration")
    );
    assert_eq!(
        (failure.attempts, failure.cause),
        (Some(3), Cause::Transport(Break::Closed))
    );
}

#[test]
fn terraforms_own_errors_are_told_apart() {
    let inconsistent = "Provider produced inconsistent result after apply\n\nWhen applying changes to a_b.c, provider \"a\" \
                        produced an unexpected new value: ";
    assert_eq!(
        read(&format!(
            "{inconsistent}Root\nobject was present, but now absent."
        ))
        .cause,
        Cause::Vanished
    );
    assert_eq!(
        read(&format!("{inconsistent}.tags: was null, but now a map.")).cause,
        Cause::Unexplained
    );
    let mistake = read("Missing required argument\n\nThe argument \"name\" is required.");
    assert_eq!(mistake.cause, Cause::Configuration);
    assert!(
        mistake.text.ends_with("\"name\" is required."),
        "{}",
        mistake.text
    );
    assert_eq!(
        read("waiting: timeout while waiting for state to become 'Done'").cause,
        Cause::Timeout
    );
}
