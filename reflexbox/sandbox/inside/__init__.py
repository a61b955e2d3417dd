"""What an app says from the inside, under --inject or in library mode. Both use the link of `sdk/`, which stays
connected to the probes' socket (see `sandbox/probes`) and sends:

    hello     pid, language, evaluates?, system_prompt?, tools?: [{name, description, input_schema}]
              first, and again whenever one of them changes
    record    category, level, message, time, data?
    state     key, value?                    without a value, the key is removed
    totals    totals: {name: {count, failed, total_ms, max_ms}}, since the process began
    output    stream, text                   for the app's log
    chat      id, message

The supervisor sends `ask` with an id, a method (flush, tool, evaluate or globals) and its params. Either end replies
to an id with `answer`, which has a `value` or an `error`.
"""
