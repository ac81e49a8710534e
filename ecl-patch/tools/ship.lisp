;;;; ship.lisp - putting a program and its libraries in a folder that runs anywhere
;;;; SPDX-License-Identifier: LGPL-2.1-or-later
;;;;
;;;; It needs ASDF, so it is installed as source, and GFCACHE:SHIP loads it. The folder is a small installation:
;;;;
;;;;   PROGRAM                   linked anew, to look in $ORIGIN/lib
;;;;   lib/                      each library that it needs, but the C library's own
;;;;   lib/ecl-VERSION/          modules, encodings and documentation, which libecl finds beside itself
;;;;   lib/ecl-VERSION/shipped   marks the folder as ours, and makes COMPILE use bytecodes

(defpackage "GFCACHE-SHIP"
  (:use "CL"))

(in-package "GFCACHE-SHIP")

(defparameter *system-libraries*
  '("libc" "libm" "libmvec" "libdl" "libpthread" "librt" "libutil" "libresolv" "libanl" "libgcc_s")
  "These must be the machine's own: they belong with its loader, and glibc opens libgcc_s by itself.")

(defparameter *files-for-building* '("TAGS" "build-stamp" "dpp" "ecl_min"))

;;; Linking

(defvar *scratch*)

(defclass shipped-program-op (asdf:program-op) ())

(defmethod asdf:output-files ((operation shipped-program-op) (system asdf:system))
  (values (list (merge-pathnames (file-namestring (first (call-next-method))) *scratch*)) t))

(defmethod asdf:perform :around ((operation shipped-program-op) (system asdf:system))
  ;; The old tag, since it also holds for what the libraries need, and comes before LD_LIBRARY_PATH.
  (let ((c::*ld-rpath* "-Wl,--disable-new-dtags,--rpath,$ORIGIN/lib"))
    (declare (special c::*ld-rpath*))
    (call-next-method)))

(defun link (system)
  (asdf:operate 'shipped-program-op system)
  (first (asdf:output-files 'shipped-program-op system)))

;;; What it needs. Each file is a list of its source and its name in the folder.

(defun output-of (program &rest arguments)
  (multiple-value-bind (stream status process) (ext:run-program program arguments :input nil :error :output :wait nil)
    (let ((lines (with-open-stream (stream stream) (uiop:slurp-stream-lines stream))))
      (setf status (nth-value 1 (ext:external-process-wait process t)))
      (if (eql status 0) lines (error "Cannot ship, since ~A failed:~%~{~A~%~}" program lines)))))

(defun libraries (program)
  (loop with path = (format nil "LD_LIBRARY_PATH=~A~@[:~A~]" (c::ecl-library-directory) (uiop:getenvp "LD_LIBRARY_PATH"))
        for line in (output-of "env" path "ldd" (uiop:native-namestring program))
        for arrow = (search " => " line)
        for name = (and arrow (string-left-trim '(#\Tab) (subseq line 0 arrow)))
        when (and name (not (find #\/ name))
                  (not (member (subseq name 0 (search ".so" name)) *system-libraries* :test #'string=)))
          collect (list (subseq line (+ arrow 4)
                                (or (search " (0x" line :from-end t)
                                    (error "Cannot ship, since the loader does not find ~A. Put its directory in LD_LIBRARY_PATH." name)))
                        (uiop:strcat "lib/" name))))

(defun own-directory () (translate-logical-pathname "SYS:"))

(defun shipped-name (file)
  (format nil "lib/~A/~A" (car (last (pathname-directory (own-directory)))) file))

(defun own-files (&aux (own (own-directory)))
  (loop for directory in '("" "encodings/" "licences/")
        nconc (loop for file in (directory (merge-pathnames (uiop:strcat directory "*.*") own) :resolve-symlinks nil)
                    for name = (file-namestring file)
                    unless (or (equal (pathname-type file) "a") (member name *files-for-building* :test #'string=))
                      collect (list file (shipped-name (uiop:strcat directory name))))))

;;; Writing

(defun check-room (names folder)
  "Only an earlier shipment's files may be replaced."
  (dolist (name names)
    (let* ((file (merge-pathnames name folder)) (kind (ext:file-kind file nil)))
      (when (and kind (or (eq kind :directory) (not (probe-file (merge-pathnames (shipped-name "shipped") folder)))))
        (error "Cannot ship into ~A, since its ~A is in the way. Nothing was changed." folder name)))))

(defun missing-directories (file)
  "Those that FILE needs, the innermost first."
  (loop for directory = (uiop:pathname-directory-pathname file) then (uiop:pathname-parent-directory-pathname directory)
        for name = (string-right-trim "/" (uiop:native-namestring directory))
        until (uiop:directory-exists-p directory)
        when (ext:file-kind name nil)
          do (error "Cannot ship, since ~A is not a directory. Nothing was changed." name)
        collect directory))

(defun copy-all (files folder &aux made copies)
  "No file takes its place until all are copied. So a failure changes nothing, and a program that runs keeps its own."
  (unwind-protect
       (progn
         (loop for (from name) in files
               for copy = (merge-pathnames (uiop:strcat name ".partial") folder)
               do (setf made (append (missing-directories copy) made))
                  (ensure-directories-exist copy)
                  (push (list copy (merge-pathnames name folder)) copies)
                  (output-of "cp" "--" (uiop:native-namestring from) (uiop:native-namestring copy)))
         (loop for (copy file) in copies
               do (output-of "mv" "-f" "--" (uiop:native-namestring copy) (uiop:native-namestring file)))
         (setf made '() copies '()))
    (loop for (copy) in copies do (ignore-errors (delete-file copy)))
    (dolist (directory made) (ignore-errors (uiop:delete-empty-directory directory)))))

(defun ship (designator place)
  (let ((system (asdf:find-system designator))
        (folder (merge-pathnames (uiop:ensure-directory-pathname place) (merge-pathnames "" (uiop:getcwd)))))
    (unless (or (asdf/system:component-entry-point system) (typep system 'asdf:program-system))
      (error "Cannot ship the system ~S, since it has no :ENTRY-POINT." (asdf:component-name system)))
    ;; A place that can be no folder is an error before the build.
    (missing-directories (merge-pathnames "lib/" folder))
    (let ((*scratch* (uiop:ensure-directory-pathname (first (output-of "mktemp" "-d")))))
      (unwind-protect
           (let* ((program (link system))
                  (files `((,program ,(file-namestring program)) ,@(libraries program) ,@(own-files)
                           ("/dev/null" ,(shipped-name "shipped")))))
             (check-room (mapcar #'second files) folder)
             (copy-all files folder)
             (truename (merge-pathnames (file-namestring program) folder)))
        (uiop:delete-directory-tree *scratch* :validate t)))))
