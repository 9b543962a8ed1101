repo:
  namespace: kp
  api: v2.0
