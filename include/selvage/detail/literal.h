/* A struct that is written in place, and whose address can be taken. */
#ifndef SELVAGE_DETAIL_LITERAL_H
#define SELVAGE_DETAIL_LITERAL_H

#ifdef __cplusplus
/* GCC would otherwise warn of each member that a literal leaves out. */
#pragma GCC system_header
template <class Type> constexpr Type &selv_lvalue_(Type &&literal) {
    return static_cast<Type &>(literal);
}
#define SELV_LITERAL_(type, ...) selv_lvalue_(type{__VA_ARGS__})
#else
#define SELV_LITERAL_(type, ...) ((type){__VA_ARGS__})
#endif

#endif
