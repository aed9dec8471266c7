from n4m_pure.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
