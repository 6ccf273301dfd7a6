"""What the black-box tests share: a runner for the binary, package builders and servers."""
