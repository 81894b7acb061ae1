// For the tests of <selvage.hpp>.
#ifndef T_SUPPORT_THROWS_HPP
#define T_SUPPORT_THROWS_HPP

#include <selvage.hpp>

#include "tap.h"

// Fails the current test unless the expression throws this status, with a message that holds `words`.
#define throws(expression, wanted, words)                                                         \
    try {                                                                                         \
        (void)(expression);                                                                       \
        expect(!"an exception");                                                                  \
    } catch (const selv::error &caught) {                                                         \
        t_expect(caught.status() == (wanted) && strstr(caught.what(), words), __FILE__, __LINE__, \
                 caught.what());                                                                  \
    }

#endif
