# Set GITLAB_TOKEN, masked, to a project access token with the scopes api and write_repository.
performance:
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - nsys profile -t cuda,nvtx -s none --cpuctxsw=none --export=sqlite -f true -o profile python train.py
    - stepgate check profile.sqlite --junit-out stepgate.xml
  artifacts:
    when: always
    reports:
      junit: stepgate.xml
