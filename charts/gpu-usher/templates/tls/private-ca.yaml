{{- if and (eq .Values.tls.source "certManager") (or (not .Values.tls.certManager.issuerRef) (include "usher.issuesClient" .)) }}
{{- $name := include "usher.name" . }}
{{- /* A long-lived CA keeps the caBundle valid while a renewed certificate reaches the replicas. */}}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "usher.metadata" (list . "-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "usher.metadata" (list . "-ca") | nindent 2 }}
spec:
  isCA: true
  secretName: {{ $name }}-ca
  commonName: {{ $name }}-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "usher.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
{{- end }}
