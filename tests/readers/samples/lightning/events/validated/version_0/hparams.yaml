level: 1
