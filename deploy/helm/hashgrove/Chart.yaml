apiVersion: v2
name: hashgrove
description: Key generation for hash-based signatures, as fronts and GPU workers on a PostgreSQL database
type: application
version: 0.1.0
kubeVersion: ">=1.27.0-0"
