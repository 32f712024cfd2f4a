// One tab of headless Chromium, driven over its DevTools pipe. It ends with the test's programs.
#pragma once

#include "tests/support/program.h"

void browser_start(); // skips the test where there is no Chromium
void browser_resize(int width, int height);
void browser_visit(int port);

// The value of a JavaScript expression, in which `$` is querySelector. An exception fails the test.
double browser_number(const char *format, ...) PRINTF_LIKE(1); // NAN for undefined
const char *browser_text(const char *selector);                // of an element; "" if there is none
bool browser_has(const char *selector);

// A real click, this share of the way along the element, once it exists.
void browser_click(const char *selector, double along);
// Replaces a field's text, and presses Enter.
void browser_type(const char *selector, const char *text);

// Fails the test if the page has thrown an exception or has broken its content security policy.
void browser_assert_clean();
