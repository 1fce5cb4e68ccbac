// A function for each kind of test. docs/check.md says what each holds the cluster to.
#pragma once

#include "check/survey.h"

namespace rota::check::judge {

Verdict person(const Rule& rule, const Survey& survey);
Verdict reach(const Rule& rule, const Survey& survey);
Verdict in_service(const Rule& rule, const Survey& survey);
Verdict count(const Rule& rule, const Survey& survey);
Verdict machines(const Rule& rule, const Survey& survey);

Verdict hardware(const Rule& rule, const Survey& survey);
Verdict processor(const Rule& rule, const Survey& survey);
Verdict memory(const Rule& rule, const Survey& survey);
Verdict storage(const Rule& rule, const Survey& survey);

Verdict same(const Rule& rule, const Survey& survey);
Verdict tree(const Rule& rule, const Survey& survey);
Verdict mounts(const Rule& rule, const Survey& survey);
Verdict users(const Rule& rule, const Survey& survey);

Verdict names(const Rule& rule, const Survey& survey);
Verdict network(const Rule& rule, const Survey& survey);

Verdict kernel(const Rule& rule, const Survey& survey);
Verdict libraries(const Rule& rule, const Survey& survey);
Verdict runtime(const Rule& rule, const Survey& survey);
Verdict commands(const Rule& rule, const Survey& survey);
Verdict version(const Rule& rule, const Survey& survey);
Verdict script(const Rule& rule, const Survey& survey);

Verdict shared(const Rule& rule, const Survey& survey);
Verdict icr(const Rule& rule, const Survey& survey);
Verdict application(const Rule& rule, const Survey& survey);

Verdict memory_speed(const Rule& rule, const Survey& survey);
Verdict link_speed(const Rule& rule, const Survey& survey);
Verdict linpack(const Rule& rule, const Survey& survey);
Verdict hpl(const Rule& rule, const Survey& survey);

}  // namespace rota::check::judge
