name: caselock-injection
kind: injection
branch: main
