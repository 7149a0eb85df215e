package sqlerr

// The client protocol.
var (
	BadHandshake         = Code{1043, "08S01", "Bad handshake"}
	PacketsOutOfOrder    = Code{1156, "08S01", "Got packets out of order"}
	AuthModeNotSupported = Code{1251, "08004", "Client does not support authentication protocol requested by server; consider upgrading MySQL client"}
	NoOpenCursor         = Code{1421, "HY000", "The statement (%d) has no open cursor."}
	MalformedPacket      = Code{1835, "HY000", "Malformed communication packet."}
	InsecureTransport    = Code{3159, "HY000", "Connections using insecure transport are prohibited while --require_secure_transport=ON."}
)
