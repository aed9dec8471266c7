level: 3
