"""The wire protocol and the SDK that every body is built on."""
