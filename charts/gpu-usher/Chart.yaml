apiVersion: v2
name: gpu-usher
description: Keeps GPU pods off nodes where they would fail, and places them on well-linked GPUs.
type: application
version: 0.3.0
appVersion: 0.3.0
# matchConditions and ValidatingAdmissionPolicy are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [gpu, nvidia, cuda, scheduling]
