#!/usr/bin/env python3
from guardrails.cli import main

if __name__ == "__main__":
    main()
