"""The compiled part of searches. Like `hashlife.native`, it neither raises nor allocates."""
