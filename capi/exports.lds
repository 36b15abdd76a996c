{
  global: ftrl_*;
  local: *;
};
