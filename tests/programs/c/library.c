// The calendar, signals, the locale, wide characters and options.
#include <getopt.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

static void calendar(void) {
  time_t times[] = {0, -1, 951782400, 1104537600, 1230508800, 4107542399, -2208988800};
  char text[200];
  for (int i = 0; i < 7; i++) {
    strftime(text, sizeof text, "%c|%F %j %U %W %G-%V-%u|%A %B %-d %r %D %%", gmtime(&times[i]));
    puts(text);
  }
  struct tm date = {.tm_year = 123, .tm_mon = 14, .tm_mday = 0, .tm_hour = -1};
  printf("%lld ", (long long)timegm(&date));
  printf("%d %s", (int)strftime(text, 4, "%Y", &date), asctime(&date));
  struct timespec before, after;
  clock_gettime(CLOCK_MONOTONIC, &before);
  usleep(3000);
  clock_gettime(CLOCK_MONOTONIC, &after);
  printf("slept %d\n", (after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec > 1000000);
}

static void wide(void) {
  wchar_t text[40], *rest;
  char bytes[40];
  printf("%d ", (int)mbstowcs(text, "naïve,∑ 😀", 40));
  printf("%d %d\n", (int)wcstombs(bytes, wcscat(text, L"!"), 40), (int)mbstowcs(NULL, "\xff", 0));
  for (wchar_t *word = wcstok(text, L", ", &rest); word; word = wcstok(NULL, L", ", &rest))
    printf("%ls %d\n", word, (int)wcslen(word));
  int count = swprintf(text, 40, L"[%4ls|%-3lc|%.1ls|%d]", L"é∑", L'ß', L"∑x", 7);
  printf("%ls %d %ls\n", text, count, wcsstr(text, L"|7"));
  printf("%d %d %lc\n", swprintf(text, 3, L"long"), !!iswalpha(L'é'), towupper(L'é'));
  mbstate_t state = {0};
  printf("%d ", (int)mbrtowc(text, "\xe2\x88", 2, &state));
  printf("%d ", (int)mbrtowc(text, "\x91", 1, &state));
  printf("%d\n", text[0] == L'∑');
}

static void options(void) {
  char *words[] = {"tool", "in", "-ab3", "-b", "4", "out", "--size=5", "--verb", "-z", "--size", "6", "--", "-a", NULL};
  struct option known[] = {{"size", required_argument, NULL, 's'}, {"verbose", no_argument, NULL, 'v'}, {0}};
  for (int option; (option = getopt_long(13, words, ":ab:", known, NULL)) != -1;)
    printf("%c=%s ", option, optarg ? optarg : "");
  while (optind < 13) printf("[%s]", words[optind++]);
  puts("");
}

static void caught(int number) {
  printf("caught %d\n", number);
  if (number == SIGABRT) exit(0);
}

int main(void) {
  printf("%s %s\n", setlocale(LC_ALL, NULL), localeconv()->decimal_point);
  setlocale(LC_CTYPE, "C.UTF-8");
  calendar();
  wide();
  options();
  char fields[] = "a,,b", *rest = fields;
  while (rest) printf("<%s>", strsep(&rest, ","));
  srand48(7);
  printf(" %d %.6f\n", ffs(40), drand48());
  signal(SIGINT, caught);
  raise(SIGINT);
  printf("%d\n", signal(SIGINT, SIG_IGN) != SIG_ERR && raise(SIGINT) == 0);
  signal(SIGABRT, caught);
  abort();
}
