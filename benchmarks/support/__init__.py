"""What benchmarks and tests share: real servers on loopback, and a scripted model."""
